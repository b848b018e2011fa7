// What `show` tells of real JavaScript values, and that an index knows all of it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json, run, text } from '../support/heaphound.mjs';
import { save, takeSnapshots } from './snapshots.mjs';

const [file, withNumbers] = takeSnapshots(`
  class Sample {}
  class Lru extends Map {}
  const key = new Sample();
  const many = Array.from({ length: 100 }, (_, at) => 'v' + at);
  globalThis.sample = Object.assign(new Sample(), {
    yes: true, nothing: null, missing: undefined, key,
    word: 'sec' + 'ret-naïve-日本', joined: 'a rope of ' + process.platform + ' parts', long: many.join('-').repeat(9).toLowerCase(),
    pattern: /secret-pattern/, real: [2.5, 'x'], list: ['a', 1, 'c'], sparse: Object.assign([], { 1700000000: 'far' }),
    map: new Map([['a', key], [5, 'five'], [key, 'b'], ['gone', key], ['c', 7]]), set: new Set(['x', 'y']),
    lru: new Lru([['k', 'v']]), weak: new WeakMap([[key, 'note']]), reference: new WeakRef(key),
    small: (function outer() { const a = []; return function inner() { return a; }; })(),
    large: (0, eval)('(function large() { let ' + many + '; return () => [' + many + ']; })()'),
    recursive: (function again() { const a = []; return () => [a, again]; })(),
  });
  sample.map.delete('gone');
  snapshot();
  require('v8').writeHeapSnapshot(undefined, { exposeNumericValues: true });`);

const isOld = parseInt(process.versions.node) < 20;
const show = (id, ...flags) => json('show', file, id, ...flags);
const fieldsOf = (object) => Object.fromEntries(object.fields.map((field) => [field.name, field]));
const [{ id: sampleId }] = json('instances', file, 'Sample').instances;
const sample = fieldsOf(show(sampleId));
const elementsOf = (object) => object.fields.filter(({ index }) => index !== null).map(({ index, value }) => `${index}: ${value}`);
const entriesOf = ({ id }) => show(id).entries.map((entry) => [entry.key_id === sample.key.id ? 'KEY' : entry.key, entry.value ?? entry.class]);

test('constants and strings are shown by value', () => {
  assert.deepEqual(['yes', 'word', 'joined'].map((name) => String(sample[name].value)),
    ['true', 'secret-naïve-日本', 'a rope of linux parts']);
  assert.match(text('show', file, sampleId), /\nnothing .* null\nmissing .* undefined\n/);
  assert.match(show(sample.long.id).value, /^v0-v1-v2-/);
});

test('numbers are shown if the snapshot has them, under the same ids', { skip: isOld && 'this Node never writes them' }, () => {
  assert.deepEqual(elementsOf(json('show', withNumbers, sample.real.id)), ['0: 2.5', '1: x']);
});

test('a property is not confused with V8\'s own field of that name', () => {
  assert.deepEqual([sample.map.class, sample['(shape)'].class], ['Map', isOld ? '(system)' : '(object shape)']);
});

test('waste finds copies of a string, and room that arrays never use', () => {
  const [rows] = takeSnapshots(`
    class Row { kind = JSON.parse('"a kind with a long name"'); parts = []; }
    globalThis.rows = Array.from({ length: 3000 }, () => new Row());
    for (const row of rows) row.parts.push(row);
    snapshot();`);
  const [{ field, saving }] = json('waste', rows).owners;
  const { shallow } = json('show', rows, fieldsOf(json('show', rows, json('instances', rows, 'Row').instances[0].id)).kind.id);
  assert.equal(field, 'Row.kind');
  assert.ok(Math.abs(saving - 3000 * shallow) <= shallow, `${saving} for copies of ${shallow} bytes`);
  assert.match(text('waste', rows), /375 KiB +3,000 +5\.9% +Array +Row\.parts/); // 16 of 17 slots
});

test('collections list their entries', () => {
  assert.deepEqual(entriesOf(sample.map), [['a', 'Sample'], [null, 'five'], ['KEY', 'b'], ['c', null]]);
  assert.deepEqual(entriesOf(sample.set), [[null, 'x'], [null, 'y']]);
  assert.deepEqual(entriesOf(sample.lru), [['k', 'v']]);
  assert.deepEqual(entriesOf(sample.weak), [['KEY', 'note']]);
});

test('an element keeps its index, though those before it are not in the snapshot', () => {
  assert.deepEqual(elementsOf(show(sample.list.id)), ['0: a', '2: c']);
  assert.deepEqual(elementsOf(show(sample.sparse.id)), ['1700000000: far']);
});

test('a weak reference is named, and marked as weak', () => {
  const { field, weak } = show(sample.key.id).referrers.find(({ id }) => id === sample.reference.id);
  assert.deepEqual([field, weak], ['target', true]);
});

test('functions and objects say where they were written', () => {
  assert.match(show(sample.small.id).preview, /^inner app-\w+\/app\.js:12$/);
  assert.match(show(sample.lru.id).preview, /^app-\w+\/app\.js:3$/);
});

test('a script\'s name may have been joined from parts', () => {
  const [joined] = takeSnapshots(`
    class Sample {}
    const script = new (require('vm').Script)('(function made() {})', { filename: 'a-long-folder/' + process.platform + '.js' });
    globalThis.sample = Object.assign(new Sample(), { made: script.runInThisContext() });
    snapshot();`);
  const { made } = fieldsOf(json('show', joined, json('instances', joined, 'Sample').instances[0].id));
  assert.equal(json('show', joined, made.id).preview, 'made a-long-folder/linux.js:1');
});

test('a context is named after the function that declares its variables', () => {
  const contextOf = (name) => show(fieldsOf(show(sample[name].id)).context.id).preview;
  assert.deepEqual(['small', 'large', 'recursive'].map(contextOf), ['of outer', 'of large', 'of again']);
});

test('--redact leaves out strings and patterns', () => {
  assert.equal(text('show', file, sampleId).match(/secret/g).length, 2);
  assert.doesNotMatch(text('show', file, sampleId, '--redact'), /secret/);
});

test('an index gives the same answers', () => {
  const index = save('');
  text('index', file, '-o', index);
  const shown = [sampleId, sample.map.id, sample.small.id, sample.sparse.id].map((id) => ['show', file, id]);
  for (const command of [['report', file], ['path', file, show(sample.weak.id).entries[0].id], ...shown]) {
    const { stdout, stderr } = run(...command, '--index', index, '--stats');
    assert.equal(stdout, text(...command));
    assert.doesNotMatch(stderr, /^ +scan /m);
  }
  assert.match(run('report', file, '--stats').stderr, /^ +scan /m);
});
