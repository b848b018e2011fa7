// The whole `report` beside a baseline that only finds dominators and distances.
//   node bench/report.mjs BASELINE DUMP...
import path from 'node:path';
import { compare, countObjects, heaphound, printTable } from './measure.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const [baseline, ...dumps] = process.argv.slice(2);
if (!dumps.length) {
  console.error('usage: node bench/report.mjs BASELINE DUMP...');
  process.exit(2);
}

printTable(dumps.map((dump) => {
  const objects = countObjects(dump);
  const [peer, ours] = compare([[baseline, dump], [heaphound, dump]], ROUNDS);
  return {
    dump: path.basename(dump),
    objects: `${(objects / 1e6).toFixed(1)} M`,
    baseline: `${peer.seconds.toFixed(2)} s`,
    report: `${ours.seconds.toFixed(2)} s`,
    ratio: `${(ours.seconds / peer.seconds).toFixed(2)}×`,
    'peak RSS': `${(ours.peakBytes / 2 ** 20).toFixed(0)} MiB`,
    'bytes an object': (ours.peakBytes / objects).toFixed(1),
  };
}));
