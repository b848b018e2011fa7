// The time of queries that scan and that look up, beside that of `report` on the same JVM dump.
// Usage: node bench/sql.mjs DUMP.hprof
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { compare, heaphound, printTable, scratchFolder } from './measure.mjs';

const ROUNDS = 3;
const strings = "SELECT id FROM objects WHERE class = 'java.lang.String'";
const queries = {
  'the ten largest classes': 'SELECT * FROM classes ORDER BY retained DESC LIMIT 10',
  "the root's children": "SELECT count(*) FROM objects WHERE dominator = 'root'",
  'the referrers of one object': `SELECT * FROM refs WHERE target = (${strings} LIMIT 1)`,
  'the referrers of every string': `SELECT count(*) FROM (${strings}) JOIN refs ON target = id`,
  'the text of every string': "SELECT count(*) FROM strings WHERE text GLOB '*password*'",
  'all objects, grouped by class': 'SELECT class, sum(shallow) FROM objects GROUP BY class',
};

const [dump] = process.argv.slice(2);
if (!dump) {
  console.error('usage: node bench/sql.mjs DUMP.hprof');
  process.exit(2);
}
const index = path.join(scratchFolder(), 'dump.hhx');
execFileSync(heaphound, ['index', dump, '-o', index]);
const commands = Object.values(queries).map((query) => [heaphound, 'sql', dump, query, '--index', index]);
const [report, ...costs] = compare([[heaphound, 'report', dump], ...commands], ROUNDS);
printTable(Object.keys(queries).map((name, at) => ({
  'query, with an index': name,
  time: `${costs[at].seconds.toFixed(2)} s`,
  'against `report` without one': `${(costs[at].seconds / report.seconds).toFixed(2)}×`,
})));
