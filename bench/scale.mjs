// The time and memory per object of `report` on each dump, beside those on the first.
//   node bench/scale.mjs DUMP...
import path from 'node:path';
import { compare, countObjects, heaphound, printTable } from './measure.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const dumps = process.argv.slice(2);
if (dumps.length < 2) {
  console.error('usage: node bench/scale.mjs DUMP DUMP...');
  process.exit(2);
}

const costs = dumps.map((dump) => {
  const objects = countObjects(dump);
  const [{ seconds, peakBytes }] = compare([[heaphound, dump]], ROUNDS);
  return { dump, objects, seconds, nanos: 1e9 * seconds / objects, bytes: peakBytes / objects };
});
printTable(costs.map(({ dump, objects, seconds, nanos, bytes }) => ({
  dump: path.basename(dump),
  objects: `${(objects / 1e6).toFixed(1)} M`,
  time: `${seconds.toFixed(2)} s`,
  'time an object': `${nanos.toFixed(0)} ns (${(nanos / costs[0].nanos).toFixed(2)}×)`,
  'memory an object': `${bytes.toFixed(1)} B (${(bytes / costs[0].bytes).toFixed(2)}×)`,
})));
