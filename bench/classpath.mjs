// The time and memory per class of `abi snapshot` on each list of jars, beside those on the first.
//   node bench/classpath.mjs JAR-LIST JAR-LIST...
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { compare, heaphound, printTable, scratchFolder } from './measure.mjs';

const lists = process.argv.slice(2);
if (lists.length < 2) {
  console.error('usage: node bench/classpath.mjs JAR-LIST JAR-LIST...');
  process.exit(2);
}

const output = path.join(scratchFolder(), 'all.abi');
const costs = lists.map((list) => {
  const words = ['abi', 'snapshot', `@${list}`, '-o', output, '--format', 'json'];
  const figures = JSON.parse(execFileSync(heaphound, words, { encoding: 'utf8', maxBuffer: 1 << 28 }));
  const [{ seconds, peakBytes }] = compare([[heaphound, ...words]], 3);
  return { ...figures, seconds, micros: 1e6 * seconds / figures.class_files, held: peakBytes / figures.class_files };
});
printTable(costs.map(({ entries, class_files: files, classes, seconds, micros, held }) => ({
  jars: entries,
  'class files': files,
  'classes kept': classes,
  time: `${seconds.toFixed(2)} s`,
  'time a file': `${micros.toFixed(1)} µs (${(micros / costs[0].micros).toFixed(2)}×)`,
  'memory a file': `${held.toFixed(0)} B (${(held / costs[0].held).toFixed(2)}×)`,
})));
