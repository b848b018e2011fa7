// Running the built command, and scratch folders, for the end-to-end tests.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

export const project = fileURLToPath(new URL('../..', import.meta.url));
export const binary = process.env.HEAPHOUND ?? path.join(project, 'build/heaphound');
export const sanitized = Boolean(process.env.HEAPHOUND_SANITIZE);

const scratchFolders = [];
process.on('exit', () => scratchFolders.forEach((folder) => fs.rmSync(folder, { recursive: true, force: true })));

/** A folder that goes when the test file ends. */
export function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'heaphound-test-'));
  scratchFolders.push(folder);
  return folder;
}

/** Runs any program to its end, and gives { status, signal, stdout, stderr }. */
export function attempt(program, args, options = {}) {
  const outcome = spawnSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 30, ...options });
  if (outcome.error) throw outcome.error;
  return outcome;
}

/** Runs a program that must succeed, and gives its standard output. */
export function must(program, args, options) {
  const { status, stdout, stderr } = attempt(program, args, options);
  assert.equal(status, 0, `${program} ${args.join(' ')}\n${stderr}`);
  return stdout;
}

export const run = (...args) => attempt(binary, args);
export const text = (...args) => must(binary, args);

export function json(...args) {
  const document = JSON.parse(text(...args, '--format', 'json'));
  assert.equal(document.schema, 1);
  return document;
}

/** The rows of TSV output, as objects of strings. */
export function tsv(...args) {
  const lines = text(...args, '--format', 'tsv').split('\n').slice(0, -1);
  const [keys, ...rows] = lines.map((line) => line.split('\t'));
  return rows.map((row) => Object.fromEntries(keys.map((key, at) => [key, row[at]])));
}

/** Asserts that the command ends with status 2 and one line that matches. */
export function refuses(pattern, ...args) {
  const { status, stdout, stderr } = run(...args);
  assert.equal(status, 2, stderr);
  assert.equal(stdout, '');
  assert.match(stderr, /^heaphound: [^\n]+\n$/);
  assert.match(stderr, pattern);
}

/** A test that must fail for the reason given. Once it passes, the suite fails until it is unmarked. */
export function knownFailure(name, reason, body) {
  test(`${name} [known failure: ${reason}]`, async (context) => {
    await assert.rejects(async () => body(context), assert.AssertionError,
      'this passes now, so make it an ordinary test');
  });
}

/** A seeded generator: random(n) is a whole number below n. */
export function seeded(seed) {
  let state = seed >>> 0;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}
