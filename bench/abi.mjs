// Times `abi snapshot` beside Kotlin's own snapshotter, at member level and without a cache.
//
//   node bench/abi.mjs JAR-LIST PEER [ROUNDS]
//
// JAR-LIST has a path on each line. `PEER snapshot JAR-LIST member` must snapshot and serialize
// those jars, and print the lines `snapshot_wall_s<TAB>N` and `serialized_bytes<TAB>N`. The peer's
// own time is used, which leaves out the start of its JVM; ours is that of the whole process.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { compare, heaphound, median, printTable, runOnce, scratchFolder } from './measure.mjs';

const [list, peer, rounds = '3'] = process.argv.slice(2);
if (!peer) {
  console.error('usage: node bench/abi.mjs JAR-LIST PEER [ROUNDS]');
  process.exit(2);
}

const folder = scratchFolder();

const MIB = 1 << 20;
const output = path.join(folder, 'all.abi');

/** @param {string[]} options */
const snapshot = (...options) => [heaphound, 'abi', 'snapshot', `@${list}`, '-o', output, ...options];

function runPeer() {
  const lines = execFileSync(peer, ['snapshot', list, 'member'], { encoding: 'utf8' }).split('\n');
  const figures = Object.fromEntries(lines.map((line) => line.split('\t')));
  return { seconds: Number(figures.snapshot_wall_s), bytes: Number(figures.serialized_bytes) };
}

runOnce(snapshot()); // brings the jars into the page cache
const runs = Array.from({ length: Number(rounds) }, () => ({ ours: compare([snapshot()], 3)[0], theirs: runPeer() }));
const theirs = { seconds: median(runs.map((run) => run.theirs.seconds)), bytes: runs[0].theirs.bytes };

/**
 * A row for the snapshot that was made last.
 * @param {string} name
 * @param {import('./measure.mjs').Cost} cost
 */
function row(name, { seconds, peakBytes }) {
  const bytes = fs.statSync(output).size;
  return {
    run: name,
    time: `${seconds.toFixed(2)} s`,
    faster: `${(theirs.seconds / seconds).toFixed(1)}×`,
    snapshot: `${(bytes / MIB).toFixed(1)} MiB`,
    'of the peer\'s': `${(100 * bytes / theirs.bytes).toFixed(0)}%`,
    'peak RSS': `${(peakBytes / MIB).toFixed(0)} MiB`,
  };
}

const cached = snapshot('--cache', path.join(folder, 'cache'));
console.log(`The peer takes ${theirs.seconds.toFixed(2)} s and writes ${(theirs.bytes / MIB).toFixed(1)} MiB.\n`);
printTable([
  row('member level', {
    seconds: median(runs.map((run) => run.ours.seconds)),
    peakBytes: Math.max(...runs.map((run) => run.ours.peakBytes)),
  }),
  row('class level', compare([snapshot('--level', 'class')], 3)[0]),
  row('member level, filling the cache', runOnce(cached)),
  row('member level, from the cache', compare([cached], 3)[0]),
]);
