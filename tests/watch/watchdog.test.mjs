// Real programs that hang in different ways, and the verdict on each.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { must } from '../support/heaphound.mjs';
import { Project, until } from './support.mjs';

const quickly = ['--watch-after', '0.3', '--watch-interval', '0.15', '--stuck-after', '5'];

async function endsAs(verdict, project, command, ...options) {
  const outcome = await project.run([...quickly, '--kill-stuck', ...options], command);
  const ended = outcome.jobs.filter((job) => job.result === 'stuck');
  assert.deepEqual(ended.map((job) => job.verdict), [verdict], outcome.stderr);
  assert.ok(outcome.stderr.includes(`${ended[0].name} (pid ${ended[0].pid}) is ${verdict}`));
  return { ...outcome, culprit: ended[0], frames: ended[0].stacks.flatMap((stack) => stack.frames).join('\n') };
}

const blockedFiles = { 'a.c': '#include "never.h"\n', Makefile: 'all:\n\tgcc -c a.c 2>&1 | tee log\n' };

describe('the watchdog', { concurrency: 3 }, () => {
  for (const mode of [[], ['--poll']]) {
    test(`blames a blocked compiler, and neither its parents nor its reader ${mode}`, async () => {
      const project = new Project(blockedFiles);
      project.must('mkfifo', 'never.h');
      const { culprit, frames, jobs } = await endsAs('blocked', project, ['make'], ...mode);
      assert.equal(culprit.name, 'gcc a.c');
      assert.match(frames, /open[^]*toplev::main/);
      assert.deepEqual(jobs.filter((job) => job.verdict), [culprit]);
    });
  }

  test('finds clang stuck in a constant, with demangled frames', async () => {
    const project = new Project({
      'a.cpp': 'constexpr int wait() { for (unsigned n = 0; n != 1; n += 2) {} return 0; }\nconstexpr int never = wait();\n',
    });
    const { frames } = await endsAs('stuck', project, ['clang++', '-std=c++17', '-fconstexpr-steps=2000000000', '-c', 'a.cpp']);
    assert.match(frames, /^clang::Expr::/m);
  });

  test('samples the thread of rustc that works', async () => {
    // Before 1.72 a limit, and not a lint, ends the loop, and lifting it takes an unstable feature.
    const isOld = Number(must('rustc', ['--version']).split('.')[1]) < 72;
    const unlimited = isOld ? '#![feature(const_eval_limit)] #![const_eval_limit = "0"]' : '#![allow(long_running_const_eval)]';
    const project = new Project({ 'a.rs': `${unlimited}\npub const NEVER: u8 = loop {};\n` });
    const { frames } = await endsAs('stuck', project, ['env', 'RUSTC_BOOTSTRAP=1', 'rustc', '--crate-type=lib', '--emit=metadata', 'a.rs']);
    assert.match(frames, /rustc_const_eval::/);
  });

  test('calls a growing job slow, and leaves it to the limit', async () => {
    // It grows by CPU time, as the samples go, so neither the machine's speed nor its load matters.
    const project = new Project({
      'grow.c': `#include <stdlib.h>\n#include <string.h>\n#include <time.h>
        char *volatile block;
        int main(void) {
          for (int step = 0; step < 200; step++) {
            memset(block = malloc(1 << 20), 1, 1 << 20);
            for (clock_t from = clock(); clock() - from < CLOCKS_PER_SEC / 50;) {}
          }
        }`,
    });
    await project.start('gcc', ['grow.c', '-o', 'grow']).ended;
    const { jobs: [job], stderr } = await project.run(
      ['--watch-after', '0.1', '--watch-interval', '0.1', '--stuck-after', '3', '--kill-stuck', '--memory-limit', '60M'],
      ['./grow']);
    assert.deepEqual([job.verdict, job.result], ['slow', 'oom']);
    assert.match(stderr, /is slow after .* growing by/);
  });

  test('lets a job that has long been moving stand still for a while, but not for ever', async () => {
    const project = new Project({
      'phases.c': `#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <time.h>
        char *volatile block;
        static void work(int ms) { for (clock_t from = clock(); clock() - from < CLOCKS_PER_SEC / 1000 * ms;) {} }
        int main(void) {
          for (int step = 0; step < 75; step++) memset(block = malloc(1 << 20), 1, 1 << 20), work(20);
          work(800);
          fclose(fopen("survived", "w"));
          for (;;) work(20);
        }`,
    });
    await project.start('gcc', ['phases.c', '-o', 'phases']).ended;
    await endsAs('stuck', project, ['./phases'], '--watch-after', '0.1', '--watch-interval', '0.1');
    assert.ok(project.has('survived'));
  });

  test('reads the stacks of a JVM', async () => {
    const project = new Project({
      'Hang.java': `public class Hang {
        static volatile int turns;
        static void spin() { while (true) turns++; }
        static void cross(Object one, Object other) {
          synchronized (one) { turns++; try { Thread.sleep(100); } catch (Exception e) {} synchronized (other) {} }
        }
        public static void main(String[] words) {
          if (words[0].equals("spin")) spin();
          Object a = new Object(), b = new Object();
          synchronized (a) {
            new Thread(() -> cross(b, a)).start();
            while (turns == 0) Thread.yield();
            cross(a, b);
          }
        }
      }`,
    });
    await project.start('javac', ['Hang.java']).ended;
    assert.equal((await endsAs('stuck', project, ['java', '-Xmx64m', 'Hang', 'spin'])).culprit.place, 'Hang.spin');
    const { frames, stderr, culprit } = await endsAs('blocked', project, ['java', '-Xmx64m', 'Hang', 'lock'], '--watch-interval', '0.3');
    assert.match(frames, /Hang\.cross \(Hang\.java:5\)/);
    assert.equal(culprit.place, 'Hang.cross');
    assert.match(stderr, /Java-level deadlock/);
  });

  test('reads the stack of Node, and seldom', async () => {
    const project = new Project({ 'spin.js': 'function spin() { for (;;); }\nspin();\n' });
    // Node 18 answers only once if it is first asked while it starts, which is slow under load.
    const { frames, stderr } = await endsAs('stuck', project, ['node', '--inspect-port=0', 'spin.js'], '--watch-after', '3');
    assert.match(frames, /^spin \(.*spin\.js:1\)/m);
    assert.ok(stderr.match(/Debugger attached/g).length <= 3);
  });

  test('only reports unless told to kill, and does not flood the log', async () => {
    const running = new Project().startRun(['--watch-after', '0.1', '--watch-interval', '0.05', '--stuck-after', '3'], ['cat']);
    await until(() => running.stderr.match(/is blocked after/g)?.length >= 4);
    running.stdin.end();
    const { jobs: [job], stderr } = await running.ended;
    assert.deepEqual([job.result, job.verdict], ['ok', 'blocked']);
    assert.ok(job.wall_ns > 1.2e9, 'each reminder waits twice as long');
    assert.match(stderr, /cat: seemed blocked.*but finished/);
  });

  test('leaves alone a shell that keeps starting children', async () => {
    const { jobs } = await new Project().build([...quickly, '--kill-stuck'],
      ['sh', '-c', 'for n in $(seq 15); do sleep 0.1; done']);
    assert.equal(jobs[0].verdict, null);
  });
});
