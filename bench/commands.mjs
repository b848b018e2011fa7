// The other heap commands beside the baseline, without an index and with one.
//   node bench/commands.mjs BASELINE DUMP
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { compare, heaphound, printTable, scratchFolder } from './measure.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const DATA_LIMIT_KIB = 256 * 1024;
const [baseline, dump] = process.argv.slice(2);
if (!dump) {
  console.error('usage: node bench/commands.mjs BASELINE DUMP');
  process.exit(2);
}

const folder = scratchFolder();
const index = path.join(folder, 'dump.hhx');

/** @param {string[]} options */
function report(...options) {
  return execFileSync(heaphound, [dump, '--format', 'json', ...options], { encoding: 'utf8' });
}

const plainReport = report();
const { id, held_by: holder } = JSON.parse(plainReport).suspects[0];
const indexed = ['--index', index];

/** @type {[string, number, string[]][]} what is run, its target, and its words */
const runs = [
  ['retained --field', 2, ['retained', dump, '--field', holder]],
  ['path', 2, ['path', dump, id]],
  ['show', 2, ['show', dump, id]],
  ['threads', 2, ['threads', dump]],
  ['waste', 4, ['waste', dump]],
  ['diff', 4, ['diff', dump, dump]],
  ['index', 4, ['index', dump, '-o', index]],
  ['classes, indexed', 0.05, ['classes', dump, ...indexed]],
  ['tree, indexed', 0.05, ['tree', dump, ...indexed]],
  ['path, indexed', 0.05, ['path', dump, id, ...indexed]],
  ['show, indexed', 0.05, ['show', dump, id, ...indexed]],
];
const [peer, ...costs] = compare([[baseline, dump], ...runs.map(([, , words]) => [heaphound, ...words])], ROUNDS);

console.log(`The baseline took ${peer.seconds.toFixed(2)} s.\n`);
printTable(runs.map(([command, target], at) => ({
  command,
  time: `${costs[at].seconds.toFixed(2)} s`,
  ratio: `${(costs[at].seconds / peer.seconds).toPrecision(2)}×`,
  target: `${target}×`,
})));

execFileSync('sh', ['-c', `ulimit -d ${DATA_LIMIT_KIB}; exec "$0" index "$1" -o "$2"`, heaphound, dump, index]);
const equal = report(...indexed) === plainReport;
console.log(`\nAn index made under ulimit -d ${DATA_LIMIT_KIB} gives ${equal ? 'the same' : 'ANOTHER'} report.`);
process.exitCode = equal ? 0 : 1;
