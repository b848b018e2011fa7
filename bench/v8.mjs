// Times `heaphound report` on V8 snapshots, beside a peer that analyses the same file.
//   node bench/v8.mjs [--rounds N] [--peer PROGRAM] SNAPSHOT...
// The peer is run as `PROGRAM SNAPSHOT`.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { compare, heaphound, printTable, runOnce } from './measure.mjs';

const { values: { rounds, peer }, positionals: files } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, peer: { type: 'string' } },
  allowPositionals: true,
});
if (!files.length || !(Number(rounds) >= 1)) {
  console.error('usage: node bench/v8.mjs [--rounds N] [--peer PROGRAM] SNAPSHOT...');
  process.exit(2);
}

/** @param {number} bytes */
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

printTable(files.map((file) => {
  const report = [heaphound, 'report', file];
  runOnce(report); // so that both find the file in the page cache
  const [ours, theirs] = compare(peer ? [report, [peer, file]] : [report], Number(rounds));
  const { size } = fs.statSync(file);
  return {
    snapshot: path.basename(file),
    size: megabytes(size),
    time: `${ours.seconds.toFixed(2)} s`,
    'peak RSS': megabytes(ours.peakBytes),
    'RSS / size': (ours.peakBytes / size).toFixed(2),
    ...theirs && {
      'peer time': `${theirs.seconds.toFixed(1)} s`,
      'peer RSS': megabytes(theirs.peakBytes),
      'times faster': (theirs.seconds / ours.seconds).toFixed(1),
    },
  };
}));
