// Leaks planted in a real Node process, and what the report blames for them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json, text, tsv } from '../support/heaphound.mjs';
import { encode, save, sketch, takeSnapshots } from './snapshots.mjs';

// Each pile is a buffer of 1 MiB in each of a few records, so the file stays small. The snapshot is
// taken once the program's own frames are gone, but for the one that is meant to hold a pile.
const [file] = takeSnapshots(`
  class Record { constructor() { this.bytes = new Uint8Array(1 << 20); } }
  const pile = (count = 8) => Array.from({ length: count }, () => new Record());

  globalThis.everything = pile(11);

  class Server { sessions = new Map(pile().map((record, at) => ['session' + at, record])); }
  globalThis.server = new Server();

  class Registry { static seen = new Set(pile()); }
  globalThis.Registry = Registry;

  function makeLogger() { const history = pile(); return function log(line) { history.push(line); }; }
  globalThis.log = makeLogger();

  const moduleCache = pile();
  globalThis.lookUp = (at) => moduleCache[at];

  globalThis.byName = {};
  for (let at = 0; at < 512; at++) byName['name' + at] = new Uint8Array(1 << 14);

  class Queue { head = null; }
  globalThis.queue = new Queue();
  class Cell { constructor(next) { this.next = next; this.bytes = new Uint8Array(1 << 13); } }
  for (let at = 0; at < 1024; at++) queue.head = new Cell(queue.head);

  class Editor { openFile = {}; }
  globalThis.editor = new Editor();
  globalThis.notes = new WeakMap([[editor.openFile, pile()]]);

  class StackOnly { records = pile(); }
  setImmediate(() => { const local = new StackOnly(); snapshot(); return local; });`);

for (const flags of [[], ['--roots', 'user']]) {
  test(`each leak is blamed on the variable that holds it ${flags.join(' ')}`, () => {
    const { suspects } = json('report', file, ...flags);
    assert.equal(suspects[0].held_by, 'global.everything');
    assert.ok(Math.abs(suspects[0].retained - 11 * 2 ** 20) < 2 ** 14);
    assert.deepEqual(suspects.map((suspect) => suspect.held_by).sort(), [
      '(app.js).moduleCache', 'Editor.openFile', 'Queue.head', 'Registry.seen', 'Server.sessions',
      'StackOnly.records', 'global.byName', 'global.everything', 'makeLogger.history',
    ]);
  });
}

test('the variables of blocks and ES modules have names that no closure decides', () => {
  const [modules] = takeSnapshots(`
    function setUp(label) {
      { const inBlock = [new Uint8Array(1 << 22)]; globalThis.use = function use() { return [label, inBlock]; }; }
    }
    setUp('a');
    import('./store.mjs').then((store) => { globalThis.read = store.read; setImmediate(snapshot); });`, [], {
    'store.mjs': 'const inModule = [new Uint8Array(1 << 23)]; export function read() { return inModule; }',
  });
  assert.deepEqual(json('report', modules).suspects.slice(0, 2).map((suspect) => suspect.held_by),
    ['(store.mjs).inModule', 'setUp.inBlock']);
});

test("a block's variable never gets its neighbour's name", () => {
  const [blocks] = takeSnapshots(`
    function setUp() {
      { const first = [], second = [new Uint8Array(1 << 23)]; globalThis.both = () => [first, second]; }
      { let count = 0; const third = [new Uint8Array(1 << 22)]; globalThis.counted = () => [count++, third]; }
    }
    setUp();
    setImmediate(snapshot);`);
  assert.deepEqual(json('report', blocks).suspects.slice(0, 2).map((suspect) => suspect.held_by),
    ['(app.js).second', 'global.counted']);
});

test('plain objects inside each other are no chain', () => {
  const { nodes, add, link, global } = sketch();
  const state = link(global, 'property', 'state', add('object', 'Object', 32));
  const cache = link(state, 'property', 'cache', add('object', 'Object', 32));
  for (let at = 0; at < 200; at++) link(cache, 'property', `key${at}`, add('string', 'text', 1000));
  assert.equal(json('report', save(encode(nodes))).suspects[0].held_by, 'Object.cache');
});

test('with user roots, no code or shape is in the tree, and locals are under (stack)', () => {
  const rows = new Map(tsv('export', file, '--roots', 'user').map((row) => [row.id, row]));
  const inTree = [...rows.values()].filter((row) => row.dominator !== '-');
  const isOfVm = (row) => ['(compiled code)', '(object shape)', '(synthetic)'].includes(row.class);
  assert.ok([...rows.values()].some(isOfVm));
  assert.deepEqual(inTree.filter(isOfVm), []);
  assert.equal(rows.get(inTree.find((row) => row.class === 'StackOnly').dominator).class, '(stack)');
});

test('a path reads as JavaScript', () => {
  const { suspects } = json('report', file);
  const logger = suspects.find((suspect) => suspect.held_by === 'makeLogger.history');
  assert.deepEqual(logger.path.map((step) => step.field).filter(Boolean).slice(-3), ['log', 'context', 'history']);
  assert.match(text('path', file, logger.id), /log \S*app\.js:13\b/);
});

test('detached DOM trees and native memory are called out', () => {
  const { nodes, add, link, global } = sketch();
  const body = link(global, 'property', 'body', add('native', '<body>', 100, { detachedness: 1 }));
  const dialog = link(global, 'property', 'dialog', add('native', '<div id="a">', 100, { detachedness: 2 }));
  link(link(dialog, 'element', 1, add('native', 'Text', 60)), 'element', 1, link(body, 'element', 1, add('native', 'Text', 7)));
  link(global, 'property', 'binding', add('native', 'Node / BindingData', 500, { detachedness: 2 }));
  const contents = encode(nodes);
  contents.snapshot.extra_native_bytes = 4096;
  const page = save(contents);
  const report = json('report', page);
  assert.deepEqual([report.detached_objects, report.detached_bytes, report.extra_native_bytes], [2, 160, 4096]);
  assert.match(text('report', page), /detached DOM/);
  assert.doesNotMatch(text('report', file), /detached DOM/);
});
