// Dumps that lie about their size, never end, or carry text that is meant to do harm.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import zlib from 'node:zlib';
import { dartSnapshot, pack } from '../fuzz/seeds/dart.mjs';
import { JavaHeap } from '../fuzz/seeds/hprof.mjs';
import { snapshotWith } from '../fuzz/seeds/v8.mjs';
import { HprofWriter, TYPE, record, smallDump, u1, u4 } from '../hprof/writer.mjs';
import { attempt, binary, json, must, sanitized, scratch, text } from '../support/heaphound.mjs';

const folder = scratch();
function saved(...parts) {
  fs.writeFileSync(`${folder}/dump`, Buffer.concat(parts.map((part) => Buffer.from(part))));
  return `${folder}/dump`;
}

/** Runs `report` with 20 s of CPU, 32 MiB for a file, and 400 MiB of memory. */
function capped(file) {
  const memory = sanitized ? [] : [`--as=${400 << 20}`];
  return attempt('prlimit', ['--cpu=20', `--fsize=${32 << 20}`, ...memory, binary, file, '--threads', '2'],
    { env: { ...process.env, ASAN_OPTIONS: 'hard_rss_limit_mb=400' } });
}

function ends(file, expectedStatus, pattern) {
  const { status, stderr } = capped(file);
  assert.match(stderr, pattern);
  assert.equal(status, expectedStatus, stderr);
}

const v8 = snapshotWith((node) => ({ thing: node('object', 'Thing', 24) }));
const dartHead = (objects) => pack(Buffer.from('dartheap'), 0, '', 0, 0, 0, 1, [0, 'A', '', '', '', 0], 2 ** 40, objects);
const dartObject = pack(1, 16, 0, 0);

test('a count is believed no further than the file goes', () => {
  ends(saved(v8.replace(/"node_count":\d+/, '"node_count":2000000000')), 2, /claims 2,000,000,000 nodes, and has 3/);
  ends(saved(dartHead(5e9), dartObject, dartObject), 2, /claims 5,000,000,000 objects/);
  ends(saved(dartHead(2e9), dartObject, dartObject), 0, /cut off .* 1 of its 1,999,999,999 objects/);

  const writer = smallDump();
  writer.top.push(record(5, Buffer.concat([u4(1), u4(1), u4(2 ** 32 - 1)])));
  writer.root(0x1000, 0x08, 1, 1);
  writer.add(u1(0x22), writer.id(0x8000), u4(0), u4(2 ** 32 - 1), writer.id(0x200));
  ends(saved(writer.finish(100)), 0, /invalid record at byte/);
});

test('a cycle of superclasses is refused, however long it is', () => {
  const writer = new HprofWriter();
  for (let at = 1; at <= 3000; at++) writer.class(8 * at, `C${at}`, { parent: 8 * (at % 3000 + 1), fields: ['f'] });
  ends(saved(writer.finish()), 2, /superclasses of C1 form a cycle/);
});

/** A gzip file of `start` and then 4 GiB of one byte. */
function bomb(start, filler = 0) {
  const member = zlib.gzipSync(Buffer.alloc(1 << 20, filler));
  return saved(zlib.gzipSync(start), Buffer.concat(Array(4096).fill(member)));
}

const hprofUpTo = (tag, length) => {
  const writer = smallDump();
  return Buffer.concat([writer.header, ...writer.top, record(tag, Buffer.concat(writer.heap), length)]);
};

test('a decompression bomb is given up at its first invalid record', () => {
  ends(bomb(''), 2, /not a heap dump/);
  ends(bomb(v8.slice(0, v8.indexOf('"nodes"'))), 2, /damaged at byte/);
  ends(bomb('dartheap'), 2, /there is no root/);
  ends(bomb(Buffer.concat([dartHead(2e9), dartObject, dartObject])), 0, /an object has an unknown class/);
  for (const filler of [0, 0x41, 0xff]) {
    ends(bomb(new HprofWriter().header, filler), 2, /invalid record at byte 31/);
    ends(bomb(smallDump().finish(5), filler), 0, /invalid record/);
  }
  for (const [tag, length] of [[0x1c, 2 ** 32 - 1], [0x1c, 0], [0x0c, 2 ** 32 - 1], [0x0c]])
    ends(bomb(hprofUpTo(tag, length)), 0, /invalid record/);
});

test('zeros that belong to an array are read, until space runs short', () => {
  const upToZeros = (length) => {
    const writer = smallDump();
    writer.root(0x900000);
    writer.add(u1(0x23), writer.id(0x900000), u4(0), u4(length), u1(TYPE.byte));
    const body = Buffer.concat(writer.heap);
    return Buffer.concat([writer.header, ...writer.top, record(0x0c, body, body.length + length)]);
  };
  const report = json('report', saved(zlib.gzipSync(Buffer.concat([upToZeros(20 << 20), Buffer.alloc(20 << 20)]))));
  assert.deepEqual([report.complete, report.suspects[0].retained], [true, (20 << 20) + 16]);
  ends(bomb(upToZeros(2 ** 31)), 2, /can't unpack more than .* File too large; choose another --temp-dir/);
});

const harmful = ['=cmd|\x1b]0;x\x07\u009b2J\r\n=1', '@SUM(1)\t+2,-3;=4\u202e'];

/** In each, the harmful texts name a class and a field, and are a string. Gives the string's id too. */
const carriers = {
  hprof() {
    const heap = new JavaHeap(), [name, other] = harmful, string = heap.string(name, 1);
    heap.root(heap.object('java/lang/Thread', { name: string }).id, 0x08, 1, 1);
    heap.hold({ [other]: heap.object(name, { [other]: heap.objects(heap.string(name, 1), heap.string(other, 1)) }) });
    return [heap.finish(), `0x${string.id.toString(16)}`];
  },
  v8: ([name, other]) => [snapshotWith((node, link) => {
    const [string, holder] = [node('string', name, 900), node('object', name, 24)];
    link(holder, 'property', other, string);
    return { [other]: holder, again: node('string', name, 900), f: node('closure', other, 64) };
  }), '@5'],
  dart: ([name, other]) => [dartSnapshot((object) => {
    const string = () => object('dart:core/_OneByteString', {}, [5, Buffer.byteLength(name), name]);
    return { [other]: object(`${other}/${name}`, { [other]: string(), again: string() }) };
  }), '@2'],
};

for (const [format, make] of Object.entries(carriers)) {
  test(`${format}: text from a dump drives no terminal and starts no formula`, () => {
    const [content, id] = make(harmful), dump = saved(content);
    const commands = [['report'], ['classes'], ['tree'], ['path', id], ['show', id], ['waste'], ['threads'],
      ['sql', 'SELECT text FROM strings UNION SELECT field FROM refs']];
    const outputs = [text('export', dump, '--format', 'folded'), attempt(binary, ['instances', dump, '=cmd']).stderr];
    for (const [command, ...rest] of commands) {
      const [forPeople, csv, tsv] = ['text', 'csv', 'tsv'].map((form) => text(command, dump, ...rest, '--format', form));
      outputs.push(forPeople, csv, tsv);
      const fields = [...csv.match(/"(?:[^"]|"")*"|[^,\n]+/g), ...tsv.split(/[\t\n]/)];
      for (const field of fields) assert.doesNotMatch(field, /^"? *([=+]|-\D|@\D)/, command);
    }
    assert.match(outputs.join(), /'=cmd\|\\u001b/);
    for (const output of outputs) assert.doesNotMatch(output.replace(/[\t\n]/g, ''), /[\p{Cc}\u202e]/u);
    assert.equal(JSON.parse(must(binary, ['classes', dump, '--format', 'json'])).classes.filter(({ name }) => name === harmful[0]).length, 1);
  });
}
