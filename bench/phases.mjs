// Where `report` spends its time on each dump, from the quickest of three runs with --stats.
//   node bench/phases.mjs DUMP...
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { heaphound, printTable } from './measure.mjs';

const dumps = process.argv.slice(2);
if (!dumps.length) {
  console.error('usage: node bench/phases.mjs DUMP...');
  process.exit(2);
}

/** @param {string} dump */
function profile(dump) {
  const { status, stderr } = spawnSync(heaphound, [dump, '--stats'], { encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
  const phases = [...stderr.matchAll(/^ {2}(\w+) +([\d.]+) (m?s) +([\d.]+ \w+)/gm)].map(
    ([, name, time, unit, peak]) => ({ name, seconds: Number(time) / (unit === 'ms' ? 1000 : 1), peak }));
  return { phases, seconds: phases.reduce((sum, phase) => sum + phase.seconds, 0) };
}

/** @type {Record<string, Record<string, string>>} */
const rows = {};
for (const dump of dumps) {
  const [quickest] = [dump, dump, dump].map(profile).sort((a, b) => a.seconds - b.seconds);
  for (const { name, seconds, peak } of quickest.phases)
    (rows[name] ??= { phase: name })[path.basename(dump)] = `${seconds.toFixed(2)} s, ${peak}`;
}
printTable(Object.values(rows));
