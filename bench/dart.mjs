// The time per object of `report` on Dart snapshots, beside that on an HPROF dump.
// Usage: node bench/dart.mjs DUMP.hprof SNAPSHOT...
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { compare, heaphound, printTable } from './measure.mjs';

const ROUNDS = 3;

/**
 * @param {string} dump
 * @returns {number}
 */
function countObjects(dump) {
  const report = execFileSync(heaphound, ['report', dump, '--format', 'json', '--quiet'],
    { encoding: 'utf8', maxBuffer: 1 << 28 });
  return JSON.parse(report).totals.objects;
}

const dumps = process.argv.slice(2);
if (dumps.length < 2) {
  console.error('usage: node bench/dart.mjs DUMP.hprof SNAPSHOT...');
  process.exit(2);
}
const objects = dumps.map(countObjects);
const costs = compare(dumps.map((dump) => [heaphound, 'report', dump]), ROUNDS);
const nanos = costs.map((cost, at) => (cost.seconds * 1e9) / objects[at]);
printTable(dumps.map((dump, at) => ({
  input: path.basename(dump),
  objects: objects[at].toLocaleString('en'),
  time: `${costs[at].seconds.toFixed(2)} s`,
  'peak RSS': `${Math.round(costs[at].peakBytes / 2 ** 20)} MiB`,
  'per object': `${nanos[at].toFixed(0)} ns`,
  'against HPROF': `${(nanos[at] / nanos[0]).toFixed(2)}×`,
})));
