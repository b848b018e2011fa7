// The cache on disk, and the worker with its cache in memory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { attempt, binary, json, refuses, run, scratch, text } from '../support/heaphound.mjs';
import { execute } from './edits.mjs';
import { classFile, spell, startWorker, write, zip } from './support.mjs';

const folder = scratch();
const out = `${folder}/out.abi`;
const jar = (name, type = 'I') => write(`${folder}/${name}.jar`, zip([
  classFile('p/Shared', { methods: { [name]: `()${type}` } }),
  ...Array.from({ length: 100 }, (_, at) => classFile(`${name}/C${at}`)),
], { store: true }));
const jars = ['a', 'b', 'c', 'd'].map((name) => jar(name));
const counts = ({ stats }) => [stats.hits, stats.misses];

function uncached(...entries) {
  text('abi', 'snapshot', ...entries, '-o', `${folder}/plain.abi`);
  return fs.readFileSync(`${folder}/plain.abi`);
}

test('a jar is found by its content, whatever shadowed it before', () => {
  const cache = `${folder}/new/cache`;
  function cached(...args) {
    const result = json('abi', 'snapshot', ...args, '--cache', cache, '--stats', '-o', out);
    assert.deepEqual(fs.readFileSync(out), uncached(...args));
    return result;
  }
  assert.deepEqual(counts(cached(jars[0], jars[1], '--level', 'class')), [0, 2]);
  const copy = write(`${folder}/elsewhere/copy.jar`, fs.readFileSync(jars[1]));
  assert.deepEqual(counts(cached(copy, jars[0], jars[2])), [2, 1]);
  assert.equal(cached(copy).stats.bytes_saved, fs.statSync(copy).size);
  const { stderr } = run('abi', 'diff', jars[0], copy, '--cache', cache, '--stats');
  assert.match(stderr, /2 hits, 0 misses, .* saved[^]*read classes[^]*compare/);

  for (const file of fs.readdirSync(cache)) fs.truncateSync(`${cache}/${file}`, 100);
  assert.deepEqual(counts(cached(jars[0])), [0, 1]);
  assert.deepEqual(counts(cached(jars[0])), [1, 0]);
  refuses(/can't use .* as a cache/, 'abi', 'snapshot', jars[0], '--cache', jars[1], '-o', out);
});

test('a warning is given again when the jar comes from the cache', () => {
  const future = write(`${folder}/future.jar`, zip([classFile('A', { version: 99 })]));
  const { warnings, stats } = json('abi', 'diff', future, future, '--cache', `${folder}/warned`, '--stats');
  assert.deepEqual([warnings.length, stats.hits], [2, 1]);
});

test('builds may share a cache', async () => {
  const cache = `${folder}/shared`;
  const outputs = Array.from({ length: 8 }, (_, at) => `${folder}/${at}.abi`);
  await Promise.all(outputs.map((output) => execute(binary, ['abi', 'snapshot', ...jars, '--cache', cache, '-o', output])));
  for (const output of outputs) assert.deepEqual(fs.readFileSync(output), uncached(...jars));
  assert.equal(fs.readdirSync(cache).length, jars.length);
});

test('the worker answers as the commands do, and reads a jar once', async (context) => {
  const worker = startWorker(context, '--stats');
  assert.deepEqual(counts(await worker.ask('snapshot', ...jars, '-o', out)), [0, 4]);
  assert.deepEqual(counts(await worker.ask('snapshot', ...jars, '-o', out)), [4, 0]);
  assert.deepEqual(fs.readFileSync(out), uncached(...jars));
  const reply = await worker.send(JSON.stringify({ id: 7, args: ['diff', jars[0], jars[1], '--fail-on-change'] }));
  assert.deepEqual([reply.id, reply.status], [7, 1]);
  assert.deepEqual(reply.changes, json('abi', 'diff', jars[0], jars[1]).changes);
  await worker.ask('diff', jars[0], jars[1], '-o', `${folder}/report.txt`);
  assert.equal(fs.readFileSync(`${folder}/report.txt`, 'utf8'), text('abi', 'diff', jars[0], jars[1]));
});

test('the worker notices a jar that keeps its size and date', async (context) => {
  const worker = startWorker(context);
  const file = jar('edited');
  fs.utimesSync(file, 1000, 1000);
  await setTimeout(3100); // only then does the worker trust a file's times
  await worker.ask('snapshot', file, '-o', out);
  assert.deepEqual((await worker.ask('diff', out, file)).changes, []);
  fs.utimesSync(jar('edited', 'J'), 1000, 1000);
  assert.deepEqual((await worker.ask('diff', out, file)).changes.map(spell), ['p.Shared#edited']);
});

test('the worker keeps within --cache-size', async (context) => {
  const worker = startWorker(context, '--cache-size', '6K', '--stats');
  const { cache } = await worker.ask('snapshot', ...jars, '-o', out);
  assert.ok(cache.evictions > 0 && cache.bytes > 0 && cache.bytes <= 6 << 10, JSON.stringify(cache));
  assert.deepEqual(counts(await worker.ask('snapshot', jars[3], '-o', out)), [1, 0]);
  assert.deepEqual(counts(await worker.ask('snapshot', jars[0], '-o', out)), [0, 1]);
});

test('a bad request gets an error, and the next one an answer', () => {
  const request = (...args) => JSON.stringify({ id: 'x', args });
  const bad = [
    ['diff a b', /not JSON/], ['[]', /a request is like/], ['{"args": [1]}', /only strings/],
    [request('worker'), /must begin with/], [request('diff', jars[0]), /usage/],
    [request('diff', 'absent.jar', jars[0]), /absent\.jar/], [request('diff', '@-', jars[0]), /standard input/],
    [request('diff', jars[0], jars[0], '--lookups', '/dev/stdin'), /standard input/],
    [request('diff', jars[0], jars[0], '-o', '-'), /standard output/], ['x'.repeat(17 << 20), /too long/],
  ];
  const input = [...bad.map(([line]) => line), '', request('diff', jars[0], jars[0])].join('\r\n');
  const { status, stdout } = attempt(binary, ['abi', 'worker'], { input });
  const replies = stdout.trimEnd().split('\n').map((line) => JSON.parse(line));
  assert.deepEqual([status, ...replies.map((reply) => reply.status)], [0, ...bad.map(() => 2), 0]);
  bad.forEach(([, pattern], at) => assert.match(replies[at].error, pattern));
  assert.equal(replies.at(-1).id, 'x');
});
