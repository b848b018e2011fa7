// The man page and the completion, against what --help says.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt, must, scratch, text } from '../support/heaphound.mjs';

const folder = scratch();
const squeezed = (words) => words.replace(/\s+/g, '');

const overview = text('--help');
const commands = [...overview.matchAll(/^ {2}([a-z]+(?: [a-z]+)?) {2,}(.*)/gm)].map(([, name, summary]) => {
  const help = text(...name.split(' '), '--help');
  const [, description, options, examples] = help.match(/^Usage: .*?\n\n(.*)\nOptions:\n(.*)\nExamples:\n(.*)/s);
  return { name, summary, description, examples, options: options.split(/\n(?= {2}-)/) };
});

function saved(name, option) {
  fs.writeFileSync(path.join(folder, name), text(option));
  return path.join(folder, name);
}

test('the man page has all that --help has, and formats without a warning', () => {
  const env = { ...process.env, LC_ALL: 'C.UTF-8', MANWIDTH: '120' };
  const { stdout, stderr } = attempt('man', ['--warnings=w', '-l', saved('heaphound.1', '--manual')], { env });
  assert.equal(stderr, '');
  assert.ok(commands.length > 15);
  const page = squeezed(stdout);
  for (const { summary, description, options, examples } of commands)
    for (const part of [summary, description, examples, ...options])
      assert.ok(page.includes(squeezed(part)), part);
});

const script = saved('heaphound.bash', '--completion');

/** What bash offers at the end of the line; `<default>` stands for its own file names. */
function offered(line) {
  const words = `heaphound ${line}`.split(/ |(=)/).filter((word) => word !== undefined);
  if (line.endsWith('=')) words.pop();
  const program = `
    source "$0"
    compopt() { echo "<$2>"; }
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    word=\${COMP_WORDS[-1]}
    _heaphound heaphound "\${word#=}" "\${COMP_WORDS[-2]}"
    printf '%s\\n' "\${COMPREPLY[@]}"`;
  return must('bash', ['-uc', program, script, ...words]).split('\n').filter(Boolean).sort();
}

test('every command and option is completed', () => {
  const firstWords = new Set(commands.map(({ name }) => name.split(' ')[0]));
  assert.deepEqual(offered(''), [...firstWords].sort());
  for (const { name, options } of commands)
    assert.deepEqual(offered(`${name} --`), options.map((option) => option.match(/--[\w-]+/)[0]).sort());
});

test('values and operands are completed by their kind', () => {
  for (const [line, expected] of Object.entries({
    'abi s': ['shrink', 'snapshot'],
    'help abi d': ['diff'],
    'help cl': ['classes'],
    '--v': ['--version'],
    './ap': ['<default>'],
    'app.hprof --red': ['--redact'],
    'classes app.hprof --by ': ['class', 'loader', 'package'],
    'classes --by=': ['class', 'loader', 'package'],
    'classes --by=p': ['package'],
    'classes --all ': ['<default>'],
    'classes --top ': [],
    'classes -o ': ['<default>'],
    'classes --temp-dir ': ['<dirnames>'],
    'run -- make --he': ['<default>'],
    'run -- make ': ['<default>'],
  }))
    assert.deepEqual(offered(line), expected, line);
  assert.ok(offered('run -- bas').includes('bash'));
  assert.ok(offered('capture ').includes(String(process.pid)));
});
