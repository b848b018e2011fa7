// The forecast on random small heaps, against interning each field by brute force.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { json, scratch, seeded } from '../support/heaphound.mjs';

const CLASSES = [['Root', ''], ['Isolate', ''], ['_OneByteString', 'dart:core'],
  ['Inner', 'app', 'a', 'b'], ['Outer', 'app', 'a', 'b'], ['Owner', 'app', 'a', 'b']];
const [ROOT, ISOLATE, STRING, INNER, OUTER, OWNER] = CLASSES.keys();

/** Layers that point only downwards, with few distinct values and some sharing. */
function inventHeap(random) {
  const objects = [];
  const pick = (kind) => {
    const known = objects.filter((object) => object.kind === kind);
    if (known.length && random(4) === 0) return known[random(known.length)];
    const object = kind === STRING
      ? { kind, text: 'ab'[random(2)], to: [] }
      : { kind, to: [pick(kind - 1), pick(Math.max(STRING, kind - 1 - random(2)))] };
    objects.push(object);
    return object;
  };
  const owners = Array.from({ length: 30 }, () => pick(OWNER));
  const isolate = { kind: ISOLATE, to: [...owners, pick(STRING), pick(INNER), pick(OUTER)] };
  return [{ kind: ROOT, to: [isolate] }, isolate, ...objects];
}

const sizeOf = (object) => (object.kind < STRING ? 0 : 16 * object.kind);

/** As a Dart snapshot, the simplest format to write. */
function encode(objects) {
  const number = (value) => (value < 128 ? [value] : [value % 128 + 128, ...number(value >> 7)]);
  const string = (text) => [text.length, ...Buffer.from(text)];
  const ids = new Map(objects.map((object, at) => [object, at + 1]));
  return Buffer.from([...Buffer.from('dartheap'), 0, 0, 0, 0, 0, CLASSES.length,
    CLASSES.map(([name, library, ...fields]) => [0, string(name), 0, string(library), 0, fields.length,
      fields.map((field, at) => [1, at, string(field), 0])]),
    number(objects.flatMap((object) => object.to).length), number(objects.length),
    objects.map((object) => [object.kind + 1, sizeOf(object), object.text ? [5, 1, string(object.text)] : 0,
      object.to.length, object.to.map((target) => number(ids.get(target)))]),
    0, objects.map(() => 0)].flat(Infinity));
}

const valueOf = (object) => object.text ?? `${object.kind}(${object.to.map(valueOf)})`;

function reachable(root, targetOf) {
  const seen = new Set([root]);
  for (const object of seen) object.to.forEach((_, at) => seen.add(targetOf(object, at)));
  return seen;
}

/** Of each value the pool takes the first copy that is held otherwise, or else the first. */
function savingOf(objects, kind, field) {
  const isField = (object, at) => object.kind === kind && at === field;
  const held = reachable(objects[0], (object, at) => (isField(object, at) ? object : object.to[at]));
  const targets = objects.filter((object) => object.kind === kind).map((object) => object.to[field]);
  const stays = (target) => held.has(target) ||
    objects.some((object) => object.to.some((to, at) => to === target && !isField(object, at)));
  const pooled = (target) => {
    const equal = targets.filter((other) => valueOf(other) === valueOf(target));
    return equal.find(stays) ?? equal[0];
  };
  const left = reachable(objects[0], (object, at) => (isField(object, at) ? pooled(object.to[at]) : object.to[at]));
  return objects.reduce((bytes, object) => bytes + (left.has(object) ? 0 : sizeOf(object)), 0);
}

test('every forecast equals what a search finds gone', () => {
  const file = path.join(scratch(), 'random.dartheap');
  let total = 0;
  for (let seed = 1; seed <= 25; seed++) {
    const objects = inventHeap(seeded(seed));
    fs.writeFileSync(file, encode(objects));
    const { owners } = json('waste', file);
    for (const kind of [INNER, OUTER, OWNER]) {
      CLASSES[kind].slice(2).forEach((name, field) => {
        const holder = `${CLASSES[kind][0]}.${name}`, expected = savingOf(objects, kind, field);
        assert.equal(owners.find((row) => row.field === holder)?.saving ?? 0, expected, `${holder}, seed ${seed}`);
        total += expected;
      });
    }
  }
  assert.ok(total > 0);
});
