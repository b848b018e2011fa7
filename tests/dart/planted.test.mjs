// The heap commands on a real Dart VM's snapshot of planted.dart.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { before, describe, test } from 'node:test';
import zlib from 'node:zlib';
import { attempt, binary, json, refuses, text, tsv } from '../support/heaphound.mjs';
import { planted, skip, snapshotOf } from './planted.mjs';

const ORDERS = 10000;

describe('a Dart snapshot', { skip }, () => {
  let file;
  before(() => { file = snapshotOf(planted, ORDERS); });

  /** The exported objects, with a way to the one of a class and to an object's dominator. */
  function exported(...options) {
    const objects = tsv('export', file, ...options);
    const byId = new Map(objects.map((object) => [object.id, object]));
    const only = (name) => {
      const found = objects.filter((object) => object.class === name);
      assert.equal(found.length, 1, name);
      return found[0];
    };
    return { objects, only, above: (object) => byId.get(object.dominator) };
  }

  test('has the planted counts, with libraries and external sizes', () => {
    const { classes } = json('classes', file);
    const row = (name) => classes.find((one) => one.name === name);
    assert.deepEqual(['Order', 'Link', 'Shop', 'OnStack'].map((name) => row(name).count),
      [ORDERS, ORDERS, 1, 1]);
    assert.equal(row('Order').package, planted.href);
    assert.ok(row('Outside').retained > 300000 && row('Outside').retained < 301000);
    assert.equal(json('report', file).external, 300000);
  });

  for (const roots of ['all', 'user']) {
    test(`names the declaring class's field and the static, with ${roots} roots`, () => {
      const { format, complete, suspects, deepest } = json('report', file, '--roots', roots);
      assert.deepEqual([format, complete], ['dart', true]);
      assert.equal(suspects[0].held_by, 'Archive.orders');
      assert.ok(suspects.some((suspect) => suspect.held_by === 'static newestLink'));
      assert.ok(deepest.path.some((step) => step.field === 'previous' && step.repeat === ORDERS - 1));
    });
  }

  test('hangs an Expando value under its key, and keeps a weak target weak', () => {
    const { only, above } = exported();
    assert.equal(above(only('Attached')).class, 'Key');
    assert.equal(above(only('HeldWeakly')).class, '_WeakReference');
    assert.equal(only('HeldWeakly').distance, '-');

    const followed = exported('--weak', 'follow');
    assert.equal(followed.above(followed.only('Attached')).class, '_WeakProperty');
    assert.notEqual(followed.only('HeldWeakly').distance, '-');
  });

  test('has only the program in the tree with user roots', () => {
    const { objects, only, above } = exported('--roots', 'user');
    assert.equal(above(only('OnStack')).class, '(stack)');
    assert.equal(only('Shop').dominator, 'root');
    const inTree = objects.filter((object) => object.dominator !== '-');
    const classes = new Set(inTree.map((object) => object.class));
    for (const name of ['Code', 'ObjectPool', 'Class', 'Field', 'Function', 'Library', 'Isolate',
      'TypeArguments', '_Type', 'ObjectStore']) assert.ok(!classes.has(name), name);
    const sum = (rows, key) => rows.reduce((total, row) => total + Number(row[key]), 0);
    assert.equal(sum(inTree.filter((object) => object.dominator === 'root'), 'retained'),
      sum(inTree, 'shallow'));
  });

  test('shows values, and the entries of each kind of collection', () => {
    const [{ id }] = json('instances', file, 'Samples').instances;
    const fields = Object.fromEntries(json('show', file, id).fields.map((field) => [field.name, field]));
    assert.deepEqual(['small', 'large', 'real', 'yes', 'nothing', 'wide'].map((name) => fields[name].value),
      [-2, -0x7000000000000000, 0.25, true, null, 'snow \u2603 lone \ufffd']);
    const expected = {
      list: [10, 20, 30, 40], map: ['a', 1, 'c', 3], set: [8, 9], constant: ['k', 5],
      identity: ['i', 6], hashMap: ['h', 11], hashSet: [12], queue: [1, 2],
    };
    for (const [name, contents] of Object.entries(expected)) {
      const { entries } = json('show', file, fields[name].id);
      assert.deepEqual(entries.flatMap(({ key, value }) => (key ? [key, value] : [value])), contents, name);
    }
  });

  test('frees with an object what it retains, and with a static what only that holds', () => {
    const [shop] = json('instances', file, 'Shop').instances;
    assert.equal(json('retained', file, shop.id).bytes, shop.retained);
    assert.equal(json('retained', file, '--field', 'static shop').bytes, shop.retained);
  });

  test('gives the same from an index, from gzip and from a pipe', () => {
    const expected = text('report', file), bytes = fs.readFileSync(file);
    text('index', file, '-o', `${file}.index`);
    const indexed = attempt(binary, ['report', file, '--index', `${file}.index`]);
    assert.deepEqual([indexed.stdout, indexed.stderr], [expected, '']);
    const input = zlib.gzipSync(bytes, { level: 1 });
    assert.equal(attempt(binary, ['report', '-'], { input }).stdout, expected);
  });

  test('that is cut off gives what came before, or says why there is nothing', () => {
    const bytes = fs.readFileSync(file), cut = `${file}.cut`;
    fs.writeFileSync(cut, bytes.subarray(0, bytes.length >> 1));
    const { complete, warnings, totals } = json('report', cut);
    assert.equal(complete, false);
    assert.match(warnings[0], new RegExp(`cut off at byte ${bytes.length >> 1}`));
    assert.ok(totals.objects > 1000);
    fs.writeFileSync(cut, bytes.subarray(0, 500));
    refuses(/cut off at byte 500, before the first object/, 'report', cut);
  });
});
