import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import zlib from 'node:zlib';
import { json, must, refuses, scratch, seeded, text } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';
import { javaArguments, startJvm } from './targets.mjs';

const jdk25 = optionalTool('jdk25'), java25 = path.join(jdk25.bin, 'java');
const folder = scratch();

function save(name, content) {
  fs.writeFileSync(path.join(folder, name), content);
  return path.join(folder, name);
}

const read = (content, ...options) => json('memstat', save('a.log', content), ...options);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const descending = (numbers) => numbers.map(Number).sort((a, b) => b - a);
const totals = (compilations) => compilations.map(({ total }) => total);
const facts = ({ method, signature, compiler, total, by_tag: tags, nodes, result }) =>
  ({ method, signature, compiler, total, tags, nodes, result });

/** Made-up compilations, costliest first, and the log that a release would print for them. */
function invent(release, random) {
  const names = { 22: ['na', 'ra'], 23: ['na', 'ra'], 24: ['other', 'ra', 'ha', 'node'], 25: ['ra', 'node', 'type', 'novel'] }[release];
  const compilations = Array.from({ length: 30 }, (_, at) => {
    const compiler = random(2) ? 'c1' : 'c2';
    const tags = Object.fromEntries(names.map((name) => [name, compiler === 'c1' && /^n[ao]/.test(name) ? 0 : 1 + random(1e6)]));
    const method = ['a/b/C$D::<init>', 'Spec::adds two (small) numbers', 'é/Ü::m'][at % 3] + at;
    const [nodes, result] = [compiler === 'c2' ? 1 + random(9000) : null, ['ok', 'oom', 'err'][random(3)]];
    return { method, signature: '([ILa/B;)V', compiler, total: sum(Object.values(tags)) + at, tags, nodes, result };
  }).sort((a, b) => b.total - a.total);
  const name = (c) => `${c.method}(${c.signature})`;
  const pairs = (c) => Object.entries(c.tags).map((pair) => pair.join(' '));
  const lines = compilations.map((c, id) => release === 25
    ? `${c.compiler} (${id + 1}) (${c.result}) Arena usage ${name(c)}: Total Usage: ${c.total} [${pairs(c).join(', ')}]`
    : `${c.compiler} Arena usage ${name(c)}: ${c.total} [${pairs(c).join(' ')}${release === 24 ? ' ' : ''}]`);
  const limit = (cell) => (release === 22 ? [] : [cell]);
  const header = release === 25
    ? ['ctyp', 'total', ...names, '#nodes', 'result', 'limit', 'time', 'id']
    : ['total', ...names.map((tag) => (release < 24 ? tag.toUpperCase() : tag)), 'result', '#nodes', ...limit('limit'), 'time', 'type', '#rc'];
  const rows = compilations.map((c, id) => release === 25
    ? [c.compiler, c.total, ...Object.values(c.tags), c.nodes ?? '-', c.result, '-', '0.250', id + 1]
    : [c.total, ...Object.values(c.tags), c.result, c.nodes ?? (release === 22 ? 0 : '-'), ...limit('-'), '0.250', c.compiler, 1]);
  const align = (cells) => cells.map((cell) => `${cell} `.padEnd(8)).join('');
  const table = [`${align(header)}thread             method`,
    ...rows.map((cells, at) => `${align(cells)}0x00007f0c48102870 ${name(compilations[at])} `)];
  return { compilations, lines, table };
}

const savedBy = {
  'the JVM': (lines) => `${lines.join('\n')}\n`,
  'a Windows editor': (lines) => `\ufeff${lines.map((line) => line.trimEnd()).join('\r\n')}`,
  'a CI system': (lines) => lines.map((line, at) => `12:00:${at} [\x1b[1;34mINFO\x1b[m] ${line}\n42 [main] total 7 \0\n`).join(''),
  'a web page': (lines) => `${lines.join('\n').replaceAll('  ', ' \u00a0')}\n`,
  gzip: (lines) => zlib.gzipSync(`${lines.join('\n')}\n`),
};

for (const release of [22, 23, 24, 25]) {
  test(`reads the lines and the table of JDK ${release}, however they were saved`, () => {
    for (const [saver, store] of Object.entries(savedBy)) {
      const { compilations, lines, table } = invent(release, seeded(release + saver.length));
      for (const [source, log] of [['lines', [...lines, ...table]], ['table', [...table, ...table]]]) {
        const found = read(store(log));
        assert.deepEqual([found.source, found.warnings], [source, []], saver);
        assert.deepEqual(found.compilations.map(facts), compilations, saver);
        for (const { compiler, total } of found.compilers)
          assert.equal(total, sum(totals(compilations.filter((c) => c.compiler === compiler))));
      }
    }
  });
}

test('a log that is cut off anywhere gives no wrong figure', () => {
  const random = seeded(1);
  for (const release of [23, 25]) {
    const { compilations, lines, table } = invent(release, random);
    for (let round = 0; round < 24; round++) {
      const log = (round % 2 ? lines : table).slice(0, 4).join('\n');
      for (const found of read(log.slice(0, log.length - 1 - random(90))).compilations) {
        const whole = compilations.find(({ method }) => method === found.method);
        assert.deepEqual([found.total, found.signature], [whole.total, whole.signature]);
      }
    }
  }
});

test('puts lines together that other threads broke into', () => {
  const found = read(`c1 Arena usage A::a(()V): 557  357       3       x.Y::z (27 bytes)
100 [na 0 ra 90]558  358       3       x.Y::w (2 bytes)
c2 Arena usage B::b(()V): c1 Arena usage C::c(()V): 300 [na 30 ra 3]200 [na 0 ra 2]
progress...c2 Arena usage D::d(()V): c1 E::e(()V): Hit MemLimit (limit: 10 now: 11)
400 [na 4 ra 4]
c2 Arena usage F::f(()V): `);
  assert.deepEqual(found.compilations.map(({ method, total }) => [method, total]), [['D::d', 400], ['B::b', 300], ['C::c', 200], ['A::a', 100]]);
  assert.deepEqual(found.limit_hits.map(({ method }) => method), ['E::e']);
  assert.equal(found.logs[0].unreadable, 1);
  assert.match(found.warnings.join(), /broke into/);
});

test('counts a compilation that hits the limit once, and takes rounded sizes', () => {
  const log = `c2 A::a(()V): Hit MemLimit  (limit: 1000 now: 1100)
c2 A::a(()V): Hit MemLimit again (limit: 1000 now: 1200)
c2 Arena usage A::a(()V): 1300 [na 1 ra 2]
c2 A::a(()V): Hit MemLimit (limit: 1000 now: 1050)
c2 Arena usage A::a(()V): 1050 [na 1 ra 2]
c2 Arena usage A::a(()V): 900 [na 1 ra 2]
total NA RA result #nodes limit time type #rc thread method
(1/69)
4469K 65456B 2M oom 7 1024K 0.163 c2 1 0x00007f4e1c104510 B::b(()V)
`;
  const found = read(log);
  assert.deepEqual(found.limit_hits.map(({ total, limit }) => [total, limit]), [[1300, 1000], [1050, 1000]]);
  assert.deepEqual(found.compilations.map((c) => [c.hit_limit, c.result]), [[true, null], [true, null], [false, null]]);
  const [row] = read(log, '--source', 'table').compilations;
  assert.deepEqual([row.total, row.by_tag, row.limit], [4469 * 1024, { na: 65456, ra: 2 << 20 }, 1 << 20]);
});

test('shows what changed between two logs, or merges them', () => {
  const log = (name, entries) => save(name, entries.map(([method, total]) => `c2 Arena usage ${method}(()V): ${total} [na 1 ra 1]\n`).join(''));
  const old = log('old.log', [['A::same', 50], ['A::grew', 100], ['A::grew', 10], ['A::gone', 300], ['L/0x00001::run', 5]]);
  const now = log('new.log', [['A::same', 50], ['A::grew', 900], ['A::added', 20], ['L/0x0000f::run', 5]]);
  const { changes, compilers: [c2] } = json('memstat', old, now);
  assert.deepEqual(changes.map((c) => [c.method, c.old_total, c.new_total, c.total_delta]),
    [['A::grew', 100, 900, 800], ['A::gone', 300, null, -300], ['A::added', null, 20, 20]]);
  assert.deepEqual([c2.count_delta, c2.total_delta], [-1, 510]);
  assert.equal(json('memstat', old, now, '--merge').compilations.length, 9);
  assert.match(text('memstat', now), /4 compilations, one for\s+each\s+'Arena\s+usage'\s+line/);
});

test('a log without the statistic gets the flags', () => {
  refuses(/MemStat,\*\.\*,print/, 'memstat', save('none.log', 'hello\n'));
  refuses(/MemStat,\*\.\*,print/, 'memstat', save('empty.log', ''));
  refuses(/UTF-16/, 'memstat', save('wide.log', Buffer.from('\ufeffc1', 'utf16le')));
  refuses(/No such file/, 'memstat', path.join(folder, 'missing'));
  refuses(/usage/, 'memstat');
});

/** Compiling at the first call, and in the foreground, makes a short run enough. */
const eager = ['-Xcomp', '-XX:-TieredCompilation', '-XX:CompileCommand=CompileOnly,java.util.HashMap::*'];
const runJdk25 = (...flags) => must(java25, javaArguments(...eager, ...flags), { input: '' });

test('reads what JDK 25 prints', { skip: jdk25.skip }, () => {
  const log = runJdk25('-XX:CompileCommand=MemStat,*.*,print', '-XX:CompileCommand=MemLimit,*.*,600k',
    '-XX:+UnlockDiagnosticVMOptions', '-XX:+PrintCompilerMemoryStatisticsAtExit');
  const found = read(log), table = read(log, '--source', 'table').compilations;
  assert.deepEqual(totals(found.compilations), descending(log.match(/(?<=Total Usage: )\d+/g)));
  assert.equal(found.limit_hits.length, log.match(/Hit MemLimit -/g).length);
  for (const { total, by_tag: tags, by_phase: phases } of found.compilations)
    assert.deepEqual([sum(Object.values(tags)), sum(Object.values(phases))], [total, total]);
  for (const row of table) assert.deepEqual(facts(found.compilations.find((c) => c.compile_id === row.compile_id)), facts(row));
});

test('finds the limit in -XX:+PrintCompilation alone', { skip: jdk25.skip }, () => {
  const log = runJdk25('-XX:+PrintCompilation', '-XX:CompileCommand=MemLimit,*.*,600k');
  const skipped = [...log.matchAll(/(\d+) [ b!s%]+java\.util\.(\S+) .*SKIPPED: hit memory/g)];
  assert.ok(skipped.length > 0);
  assert.deepEqual(read(log).limit_hits.map((hit) => [hit.compile_id, hit.method, hit.compiler, hit.total]),
    skipped.map(([, id, method]) => [Number(id), `java/util/${method}`, 'c2', null]));
});

test("--pid agrees with jcmd's table and its verbose records", { skip: jdk25.skip }, async (context) => {
  const jvm = await startJvm(context, java25, ...eager, '-XX:CompileCommand=MemStat,*.*');
  const jcmd = (...words) => must(path.join(jdk25.bin, 'jcmd'), [String(jvm.pid), 'Compiler.memory', ...words]);
  const live = json('memstat', '--pid', String(jvm.pid)).compilations;
  assert.deepEqual(totals(live), descending(jcmd().match(/(?<=^ +c[12] +)\d+/gm)));
  const verbose = read(jcmd('verbose=true'));
  assert.equal(verbose.source, 'records');
  assert.deepEqual(verbose.compilations.map(facts), live.map(facts));
});

test('a JVM without the statistic gets the flags', { skip: jdk25.skip }, async (context) => {
  const off = await startJvm(context, java25), old = await startJvm(context, 'java');
  refuses(/is off; restart it with '-XX:CompileCommand=MemStat,\*\.\*'/, 'memstat', '--pid', String(off.pid));
  refuses(/MemStat/, 'memstat', '--pid', String(old.pid));
});
