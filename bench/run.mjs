// What `heaphound run` adds to a build's time, and what it and heaphound-wrap add to one process.
//
// usage: node bench/run.mjs ROUNDS COMMAND...
// The command must do the whole build each time, as `make -B -j8` does.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { compare, heaphound, printTable } from './measure.mjs';

const [rounds, ...build] = process.argv.slice(2);
if (!(Number(rounds) > 0) || !build.length) {
  console.error('usage: node bench/run.mjs ROUNDS COMMAND...');
  process.exit(2);
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'heaphound-bench-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));
process.env.XDG_CACHE_HOME = folder;

/** @param {string[]} options */
const run = (...options) => [heaphound, 'run', ...options, '--'];

/**
 * A shell that runs a command many times, one after another.
 * @param {number} count
 * @param {string[]} command
 */
const repeat = (count, ...command) => ['sh', '-c', `for n in $(seq ${count}); do "$@"; done`, 'sh', ...command];

const report = path.join(folder, 'report.json');
const builds = compare([build, [...run('--report', report), ...build]], Number(rounds));
printTable(['alone', 'under `run`'].map((name, at) => ({
  build: name,
  seconds: builds[at].seconds.toFixed(2),
  ratio: (builds[at].seconds / builds[0].seconds).toFixed(3),
})));
console.log(`\n${JSON.parse(fs.readFileSync(report, 'utf8')).jobs.length} jobs\n`);

const COUNT = 300;
const trivial = repeat(COUNT, '/bin/true');
const [alone, ...watched] =
  compare([trivial, [...run(), ...trivial], repeat(COUNT, `${heaphound}-wrap`, '/bin/true')], 3);
printTable(['under `run`', 'through `heaphound-wrap`'].map((name, at) => ({
  'one process': name,
  'added ms': ((1000 * (watched[at].seconds - alone.seconds)) / COUNT).toFixed(2),
})));
