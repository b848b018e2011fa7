// The limit, the budget, the kernel's kills and --dump-over.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { attempt, binary } from '../support/heaphound.mjs';
import { MiB, Project, hungrySource, makefile } from './support.mjs';

const hoarderInJava = `import java.util.*;
  public class Hoarder {
    static final List<long[]> pile = new ArrayList<>();
    static void grow() throws Exception { pile.add(new long[30_000]); Thread.sleep(3); }
    public static void main(String[] words) throws Exception {
      while (pile.size() < Integer.parseInt(words[0])) grow();
      System.in.read();
    }
  }`;

const hoarderInNode = `globalThis.pile = [];
  for (let at = 0; at < 150; at++) pile.push(new Array(30000).fill(at));
  process.stdin.resume();`;

test('the limit ends only the job that passes it, and gives its stack', async () => {
  const project = new Project({ 'a.c': hungrySource, Makefile: makefile(2, 'gcc -DDEPTH=$$((1 + 10 * $*)) -c a.c -o $@') });
  const { jobs, stderr, status } = await project.run(['--memory-limit', '100M'], ['make', '-k', '-j2']);
  const ended = jobs.filter((job) => job.result === 'oom');
  assert.deepEqual(ended.map((job) => [job.name, job.killed_by]), [['gcc a.c', 'limit']]);
  assert.ok(ended[0].peak_bytes > 100 * MiB && ended[0].stacks[0].frames.includes('toplev::main'));
  assert.match(stderr, /gcc a\.c \(pid \d+\) passed the memory limit of 100 MiB.*\nheaphound: +#0/);
  assert.equal(status, 2);
  assert.ok(project.has('0.out') && !project.has('1.out'));
});

/** How many of the jobs ran at once, at most. */
function mostAtOnce(jobs) {
  const spans = jobs.map((job) => [job.start_ns + job.held_ns, job.start_ns + job.held_ns + job.wall_ns]);
  return Math.max(...spans.map(([moment]) => spans.filter(([from, to]) => from <= moment && moment < to).length));
}

test('eight jobs keep to a budget that fits two, with and without a history', async () => {
  const project = new Project({ 'a.c': hungrySource, Makefile: makefile(8, 'gcc -DDEPTH=7 -S a.c -o $@') });
  const alone = await project.build(['--no-history'], ['make', '0.out']);
  const budget = Math.round(alone.job('gcc a.c').peak_bytes * 2.5);
  const compile = async (...options) => {
    const { jobs, report } = await project.build(['--memory-budget', `${budget}`, ...options], ['make', '-B', '-j8']);
    const compiles = jobs.filter((job) => job.tool === 'gcc');
    assert.deepEqual(compiles.map((job) => job.result), Array(8).fill('ok'));
    assert.ok(report.peak_bytes <= budget, `${report.peak_bytes} is over ${budget}`);
    assert.equal(mostAtOnce(compiles), 2);
    return compiles;
  };
  const [first, second] = await compile();
  assert.ok(second.start_ns + second.held_ns >= first.start_ns + first.wall_ns, 'the first runs alone');
  assert.deepEqual((await compile()).slice(0, 2).map((job) => job.held_ns), [0, 0]);
});

test('a polled build is held too, and a job larger than the budget still runs', async () => {
  const project = new Project({ 'a.c': hungrySource, Makefile: makefile(3, 'gcc -DDEPTH=7 -S a.c -o $@') });
  const { jobs, stderr } = await project.build(['--poll', '--memory-budget', '10M'], ['make', '-j3']);
  const compiles = jobs.filter((job) => job.tool === 'gcc');
  assert.equal(compiles.length, 3);
  assert.equal(mostAtOnce(compiles), 1);
  assert.match(stderr, /passed its budget of 10\.0 MiB/);
});

// Running a machine out of memory is no way to test, so the kernel's count of its kills is mocked
// in a mount namespace of the test's own.
const noNamespaces = attempt('unshare', ['-rm', 'true']).status !== 0 && 'user namespaces are not allowed here';

test('a SIGKILL is put down to the kernel only if it counted a kill', { skip: noNamespaces }, async () => {
  const project = new Project({ vmstat: 'pgfault 1\noom_kill 3\n' });
  const script = `sh -c 'kill -KILL $$' plain; sh -c 'printf "pgfault 1\\noom_kill 4\\n" 1<> vmstat; kill -KILL $$' victim; true`;
  const { jobs, stderr } = await project.build([], ['sh', '-c', script],
    { through: ['unshare', '-rm', 'sh', '-c', 'mount --bind vmstat /proc/vmstat && exec "$@"', 'sh', binary] });
  assert.deepEqual(jobs.slice(1).map((job) => [job.result, job.killed_by, job.exit_status]),
    [['err', null, 137], ['oom', 'kernel', 137]]);
  assert.match(stderr, /the kernel killed .*victim.* for lack of memory/);
});

/** Runs a program that waits for its input to end, and ends that once the suspect is printed. */
async function dumpOver(project, size, command) {
  const running = project.startRun(['--dump-over', size], command);
  const timer = setInterval(() => /first suspect|can't|nothing stands/.test(running.stderr) && running.stdin.end(), 50);
  const { jobs: [job], stderr, status } = await running.ended.finally(() => clearInterval(timer));
  assert.equal(status, 0, stderr);
  assert.deepEqual(fs.readdirSync(project.folder).filter((name) => name.startsWith('heaphound-')), [job.dump]);
  assert.ok(stderr.includes(`first suspect in ${job.name}: ${job.suspect}`), stderr);
  return job;
}

test('a JVM is dumped once when its heap passes a size, and ended at a limit with its Java stack', async () => {
  const project = new Project({ 'Hoarder.java': hoarderInJava });
  project.must('javac', 'Hoarder.java');
  const job = await dumpOver(project, '30M', ['java', '-Xmx256m', '-Xmn8m', 'Hoarder', '200']);
  assert.match(job.suspect, /held by Hoarder\.pile/);

  const { jobs: [ended] } = await project.run(['--memory-limit', '150M'], ['java', '-Xmx512m', 'Hoarder', '2000']);
  assert.equal(ended.result, 'oom');
  assert.ok(ended.stacks[0].frames.length);
});

test('Node is dumped when its heap passes a size', async () => {
  const job = await dumpOver(new Project({ 'hoarder.js': hoarderInNode }), '20M', ['node', '--inspect-port=0', 'hoarder.js']);
  assert.match(job.suspect, /held by global\.pile/);
});
