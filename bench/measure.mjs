// Timing commands beside each other. Peak memory comes from GNU time (Debian's `time`).
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const heaphound =
  process.env.HEAPHOUND ?? fileURLToPath(new URL('../build/heaphound', import.meta.url));

/** @typedef {{ seconds: number, peakBytes: number }} Cost */

/** A new folder, which is removed when the process ends. */
export function scratchFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'heaphound-bench-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  return folder;
}

const peakFile = path.join(scratchFolder(), 'peak');

/**
 * Wall time and peak resident memory, mapped file pages included, of one run.
 * @param {string[]} command
 * @returns {Cost}
 */
export function runOnce(command) {
  const start = performance.now();
  const { status, stderr, error } = spawnSync('time', ['-f', '%M', '-o', peakFile, ...command],
    { stdio: ['ignore', 'ignore', 'pipe'], encoding: 'utf8', maxBuffer: 1 << 28 });
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`${command.join(' ')} failed: ${error?.message ?? stderr}`);
  return { seconds, peakBytes: 1024 * Number(fs.readFileSync(peakFile, 'utf8')) };
}

/**
 * This also brings the dump into the page cache.
 * @param {string} dump
 * @returns {number}
 */
export function countObjects(dump) {
  const report = execFileSync(heaphound, [dump, '--format', 'json', '--top', '1', '--quiet'],
    { encoding: 'utf8', maxBuffer: 1 << 28 });
  return JSON.parse(report).totals.objects;
}

/** @param {number[]} values */
export function median(values) {
  return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/**
 * The median time and the highest peak of each command. They take turns, so that a change in the
 * machine's speed meets them all.
 * @param {string[][]} commands
 * @param {number} rounds
 * @returns {Cost[]}
 */
export function compare(commands, rounds) {
  const runs = Array.from({ length: rounds }, () => commands.map(runOnce));
  return commands.map((_, at) => ({
    seconds: median(runs.map((round) => round[at].seconds)),
    peakBytes: Math.max(...runs.map((round) => round[at].peakBytes)),
  }));
}

/**
 * Prints a Markdown table, ready for the docs.
 * @param {Record<string, string | number>[]} rows
 */
export function printTable(rows) {
  const keys = Object.keys(rows[0]);
  const lines = [keys, keys.map(() => '---'), ...rows.map((row) => keys.map((key) => row[key]))];
  for (const cells of lines) console.log(`| ${cells.join(' | ')} |`);
}
