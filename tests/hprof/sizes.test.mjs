// `classes --all` against the JVM's own histogram, in each object layout.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { json, refuses } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';
import { jvm } from './jvm.mjs';

const PRIMITIVES = { Z: 'boolean', C: 'char', F: 'float', D: 'double', B: 'byte', S: 'short', I: 'int', J: 'long' };

function plainName(name) {
  const [, brackets, element] = /^(\[*)(.*)$/.exec(name);
  const plain = brackets ? PRIMITIVES[element] ?? element.slice(1, -1) : element;
  // JDK 8 numbers its lambdas, and a dump writes the collector's fillers as int[].
  return (plain.replace(/\/\d+$/, '') + '[]'.repeat(brackets.length)).replace(/.*\.FillerElement\[\]/, 'int[]');
}

function assertEqualsHistogram({ file, histogram }) {
  const expected = {};
  for (const [, count, bytes, name] of histogram.matchAll(/^ *\d+: +(\d+) +(\d+) +(\S+)/gm)) {
    const [earlierCount, earlierBytes] = expected[plainName(name)] ?? [0, 0];
    expected[plainName(name)] = [earlierCount + Number(count), earlierBytes + Number(bytes)];
  }
  const actual = Object.fromEntries(json('classes', file, '--all').classes.map((row) => [row.name, [row.count, row.shallow]]));
  assert.equal(expected['Sizes$FillsTheHole'][0], 50);
  // The VM counts class objects and markers that it doesn't dump, and leaves different fillers each time.
  for (const name of ['java.lang.Class', 'java.lang.Object', 'int[]']) expected[name] = actual[name];
  assert.deepEqual(actual, expected);
}

function layouts(name, tool, rows) {
  describe(name, { skip: tool.skip }, () => {
    let java;
    for (const [options, layout] of rows) {
      test(options, async () => {
        java ??= jvm(tool.bin);
        const dump = await java.dumpWithHistogram('Sizes', options.split(' '));
        assertEqualsHistogram(dump);
        assert.match(json('report', dump.file).layout, layout);
      });
    }
  });
}

layouts('the system JDK', {}, [
  ['-XX:+UseG1GC', /^12-byte headers, 4-byte references, 8-byte alignment$/],
  ['-XX:+UseG1GC -XX:-UseCompressedOops', /8-byte references/],
  ['-XX:+UseG1GC -XX:ObjectAlignmentInBytes=16', /16-byte alignment/],
  ['-XX:+UseZGC', /8-byte references/],
]);
layouts('JDK 8', optionalTool('jdk8'), [
  ['-XX:+UseParallelGC', /^12-byte headers, 4-byte references/],
  ['-XX:+UseParallelGC -XX:-UseCompressedOops', /^16-byte headers, 8-byte references/],
]);
layouts('JDK 25', optionalTool('jdk25'), [
  ['-XX:+UseG1GC -XX:+UseCompactObjectHeaders', /^8-byte headers, 4-byte references/],
  ['-XX:+UseG1GC -XX:-UseCompressedClassPointers -Xshare:off', /^16-byte headers, 4-byte references/],
]);

test('jcmd -gz needs no unpacking, and --layout overrides what was found', async () => {
  const dump = await jvm().dumpWithHistogram('Sizes', ['-XX:+UseG1GC'], '-gz=1');
  assertEqualsHistogram(dump);
  const { classes } = json('classes', dump.file, '--layout', 'header=16,reference=8');
  assert.equal(classes.find((row) => row.name === 'Sizes$WideAndReference').shallow, 50 * (16 + 8 + 8));
  refuses(/--layout takes sizes/, 'classes', dump.file, '--layout', 'reference=5');
});
