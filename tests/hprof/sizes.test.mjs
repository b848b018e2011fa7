// `classes --all` against the JVM's own histogram, in each object layout.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { json, refuses, scratch, seeded } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';
import { isComparable, jvm } from './jvm.mjs';

// ZGC then moves nothing, so dead objects that the dump leaves out stay between the live ones.
const ZGC_WITH_GAPS = '-XX:+UseZGC -XX:ZFragmentationLimit=100';

/** A program with random hierarchies of random fields, most of them below a class that the VM enlarges. */
function writeMixed(seed) {
  const random = seeded(seed);
  const types = ['byte', 'short', 'int', 'long', 'Object'];
  const parents = ['Object', 'Thread', 'ClassLoader', 'InternalError', 'java.util.concurrent.ForkJoinPool'];
  const classes = [];
  for (let at = 0; at < 200; at++) {
    const fields = Array.from({ length: random(5) }, (_, field) => `${types[random(types.length)]} f${field};`);
    classes.push(`static class C${at} extends ${parents[random(2) ? random(5) : random(parents.length)]} { ${fields.join(' ')} }`);
    parents.push(`C${at}`);
  }
  const main = 'public static void main(String[] args) throws Exception { Sizes.keepNested(Mixed.class, 2); Sizes.main(args); }';
  const file = path.join(scratch(), 'Mixed.java');
  fs.writeFileSync(file, `public class Mixed {\n${classes.join('\n')}\n${main}\n}\n`);
  return file;
}

const mixed = writeMixed(8302);

function assertEqualsHistogram({ file, histogram }) {
  const rows = json('classes', file, '--all').classes.filter((row) => isComparable(row.name));
  const actual = Object.fromEntries(rows.map((row) => [row.name, [row.count, row.shallow]]));
  assert.equal(histogram['Sizes$FillsTheHole'][0], 50);
  const differences = Object.keys({ ...histogram, ...actual })
    .filter((name) => String(actual[name]) !== String(histogram[name]))
    .map((name) => `${name}: ${actual[name]}, but the VM says ${histogram[name]}`);
  assert.equal(differences.join('\n'), '');
}

function layouts(name, tool, rows) {
  describe(name, { skip: tool.skip }, () => {
    let java;
    for (const [options, layout] of rows) {
      test(options, async () => {
        java ??= jvm(tool.bin, [mixed]);
        const dump = await java.dumpWithHistogram('Mixed', options.split(' '));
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
  [ZGC_WITH_GAPS, /8-byte references/],
  ['-XX:+UseG1GC -XX:-EnableContended -Xshare:off', /4-byte references/],
]);
layouts('JDK 8', optionalTool('jdk8'), [
  ['-XX:+UseParallelGC', /^12-byte headers, 4-byte references/],
  ['-XX:+UseParallelGC -XX:-UseCompressedOops', /^16-byte headers, 8-byte references/],
]);
layouts('JDK 25', optionalTool('jdk25'), [
  ['-XX:+UseG1GC -XX:+UseCompactObjectHeaders', /^8-byte headers, 4-byte references/],
  ['-XX:+UseG1GC -XX:-UseCompressedClassPointers -Xshare:off', /^16-byte headers, 4-byte references/],
  [`${ZGC_WITH_GAPS} -XX:ZYoungCompactionLimit=100`, /8-byte references/],
]);

test('jcmd -gz needs no unpacking, and --layout overrides what was found', async () => {
  const dump = await jvm().dumpWithHistogram('Sizes', ['-XX:+UseG1GC'], '-gz=1');
  assertEqualsHistogram(dump);
  const { classes } = json('classes', dump.file, '--layout', 'header=16,reference=8');
  assert.equal(classes.find((row) => row.name === 'Sizes$WideAndReference').shallow, 50 * (16 + 8 + 8));
  refuses(/--layout takes sizes/, 'classes', dump.file, '--layout', 'reference=5');
});
