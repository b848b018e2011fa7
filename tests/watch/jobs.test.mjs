// Real builds: every job is seen, named and measured.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { binary, project as sources } from '../support/heaphound.mjs';
import { MiB, Project, hungrySource, makefile, wrap } from './support.mjs';

const main = 'int main(void) { return 0; }\n';
const names = (jobs, kind) => jobs.filter((job) => job.kind === kind).map((job) => job.name).sort();

test('no job of a 500-file build is missed', async () => {
  const files = Array.from({ length: 500 }, (_, at) => `${at}.c`);
  const project = new Project({
    ...Object.fromEntries(files.map((file) => [file, 'int x;\n'])),
    Makefile: makefile(500, 'gcc -fsyntax-only $*.c'),
  });
  const { jobs, stderr } = await project.build(['--trace', 'trace.json'], ['make', '-j8']);
  assert.deepEqual(names(jobs, 'compile'), files.map((file) => `gcc ${file}`).sort());
  assert.deepEqual(names(jobs, 'other'), ['make -j8']);
  for (const job of jobs) assert.ok(job.result === 'ok' && job.peak_bytes > MiB && job.cpu_ns > 0, job.name);
  assert.match(stderr, /501 jobs[^]*Peak +Time +Result +Runs +Job[^]*and 481 more jobs[^]*The build's peak/);
  assert.equal(project.history().length, 501);

  const events = project.json('trace.json').traceEvents;
  const slices = events.filter((event) => event.ph === 'X');
  assert.equal(slices.length, 501);
  const free = new Map();
  for (const { tid, ts, dur } of slices) {
    assert.ok(ts >= (free.get(tid) ?? 0), 'slices of one lane overlap');
    free.set(tid, ts + dur);
  }
  const curve = events.filter((event) => event.ph === 'C').map((event) => event.args.bytes);
  assert.equal(Math.max(...curve), project.json('report.json').peak_bytes);
});

test('peaks are within 2% of what clang reports', async () => {
  const project = new Project({
    'a.c': hungrySource,
    Makefile: makefile(4, 'clang -fproc-stat-report=stats.csv -DDEPTH=$$((2 * $* + 2)) -c a.c -o $@'),
  });
  const { jobs, report } = await project.build([], ['make', '-j2']);
  const lines = project.read('stats.csv').trim().split('\n');
  assert.equal(lines.length, 4);
  for (const line of lines) {
    const [, output, , , kibibytes] = line.replaceAll('"', '').split(',');
    const job = jobs.find((each) => each.tool === 'clang' && each.command.endsWith(output.match(/^\d/)[0] + '.out'));
    assert.ok(Math.abs(job.peak_bytes / (1024 * kibibytes) - 1) < 0.02, `${job.peak_bytes} against ${line}`);
    assert.ok(report.peak_bytes >= job.peak_bytes);
  }
  assert.equal(report.peak_jobs.reduce((sum, share) => sum + share.bytes, 0), report.peak_bytes);
});

const cmakeProject = () => new Project({
  'src/main.c': main,
  'src/util.c': 'int util;\n',
  'CMakeLists.txt': 'cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app src/main.c src/util.c)\n',
});

test('CMake and ninja, through heaphound-wrap and then under run as well', async () => {
  const project = cmakeProject();
  project.must('cmake', '-B', 'out', '-G', 'Ninja', '-DCMAKE_C_COMPILER=gcc', `-DCMAKE_C_COMPILER_LAUNCHER=${wrap}`);
  assert.doesNotMatch(project.must('ninja', '-C', 'out'), /heaphound/);
  assert.deepEqual(project.history().map((job) => path.basename(job.name)).sort(), ['main.c', 'util.c']);

  project.must('ninja', '-C', 'out', 'clean');
  const { jobs, job } = await project.build([], ['cmake', '--build', 'out']);
  assert.deepEqual(names(jobs, 'compile'), ['gcc src/main.c', 'gcc src/util.c']);
  assert.deepEqual(names(jobs, 'link'), ['gcc link app']);
  assert.ok(!jobs.some(({ tool }) => ['heaphound-wrap', 'cc1', 'as', 'ld'].includes(tool)));
  assert.equal(job('gcc src/main.c').runs, 2);
});

test('cargo, under a budget and with RUSTC_WRAPPER', async () => {
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
  const project = new Project({
    'Cargo.toml': `${manifest('app')}[dependencies]\nengine = { path = "engine" }\n`,
    'src/main.rs': 'fn main() { engine::go() }\n',
    'engine/Cargo.toml': manifest('engine'),
    'engine/src/lib.rs': 'pub fn go() {}\n',
  });
  // rustc's own linker must not be held, or this would never end.
  const { jobs } = await project.build(['--memory-budget', '1M', '--no-history'], ['cargo', 'build', '--offline']);
  assert.deepEqual(names(jobs, 'compile'), ['rustc app', 'rustc engine']);
  assert.deepEqual(names(jobs, 'link'), []);

  project.env.RUSTC_WRAPPER = wrap;
  project.must('cargo', 'check', '--offline');
  assert.deepEqual(names(project.history(), 'compile'), ['rustc app', 'rustc engine']);
});

test('a hit in ccache is named, and teaches the history nothing', async () => {
  const project = new Project({ 'a.c': main });
  fs.mkdirSync(project.path('bin'));
  fs.symlinkSync(project.must('sh', '-c', 'command -v ccache').trim(), project.path('bin/gcc'));
  const script = 'ccache gcc -c a.c; ccache gcc -c a.c; bin/gcc -c a.c; bin/gcc -O1 -c a.c';
  const { jobs } = await project.build(['--memory-budget', '1G'], ['sh', '-c', script]);
  assert.deepEqual(jobs.filter((job) => job.name === 'gcc a.c').map((job) => job.cached), [false, true, true, false]);
  assert.equal(project.history('gcc a.c').find((job) => job.tool === 'gcc').runs, 2);
});

test('javac and tsc', async () => {
  const project = new Project({
    'A.java': 'class A {}\n',
    'a.ts': 'export const a = 1;\n',
    Makefile: `all: java ts\njava:\n\tjavac A.java\nts:\n\t${sources}/node_modules/.bin/tsc --noCheck --noLib a.ts\n`,
  });
  const { jobs, job } = await project.run([], ['make', '-j2']);
  assert.deepEqual(names(jobs, 'compile'), ['javac A.java', 'tsc a.ts']);
  assert.ok(job('javac A.java').result === 'ok' && job('javac A.java').peak_bytes > 30 * MiB);
});

test('forked workers are not charged for the pages that they share', async () => {
  const project = new Project({
    'workers.c': `#include <stdlib.h>\n#include <string.h>\n#include <sys/wait.h>\n#include <unistd.h>
      char *volatile shared;
      int main(void) {
        memset(shared = malloc(64 << 20), 1, 64 << 20);
        for (int i = 0; i < 4; i++) if (!fork()) return usleep(400000);
        if (!vfork()) _exit(usleep(400000));
        while (wait(0) > 0) {}
      }`,
  });
  project.must('gcc', 'workers.c', '-o', 'workers');
  const { jobs } = await project.build(['--memory-limit', '100M'], ['./workers']);
  assert.equal(jobs.length, 1);
  assert.ok(jobs[0].peak_bytes > 64 * MiB && jobs[0].peak_bytes < 70 * MiB);
});

test('a user who is not root gets the same', async () => {
  const project = new Project({ 'a.c': hungrySource, Makefile: makefile(2, 'gcc -DDEPTH=$$((1 + 10 * $*)) -c a.c -o $@') });
  fs.copyFileSync(binary, project.path('heaphound'));
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (nobody.uid) fs.chownSync(project.folder, nobody.uid, nobody.gid);
  const { report, jobs } = await project.run(['--memory-limit', '60M', '--memory-budget', '1G'], ['make', '-j2'],
    { through: ['./heaphound'], ...nobody });
  assert.equal(report.method, 'trace');
  assert.deepEqual(jobs.filter((job) => job.tool === 'gcc').map((job) => job.result).sort(), ['ok', 'oom']);
  assert.ok(jobs.find((job) => job.result === 'oom').stacks[0].frames.includes('main'));
});

test('where tracing is forbidden it polls, and says so', async () => {
  const project = new Project({
    'a.c': hungrySource,
    'forbid.c': `#include <linux/filter.h>\n#include <linux/seccomp.h>\n#include <sys/prctl.h>
      #include <sys/syscall.h>\n#include <errno.h>\n#include <unistd.h>
      int main(int count, char **words) {
        struct sock_filter rules[] = {
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
        return execv(words[1], words + 1);
      }`,
  });
  project.must('gcc', 'forbid.c', '-o', 'forbid');
  const { report, job, stderr, status } = await project.run(['--memory-limit', '80M'],
    ['sh', '-c', 'gcc -DDEPTH=11 -c a.c; exit 3'],
    { through: ['./forbid', binary], env: { ASAN_OPTIONS: 'detect_leaks=0' } });
  assert.equal(status, 3);
  assert.equal(report.method, 'poll');
  assert.equal(job('gcc a.c').result, 'oom');
  assert.match(stderr, /tracing is forbidden here.*may be missing.*no native stacks/);
});

test('a sanitizer that fails under tracing leads to --poll, which cures it', async () => {
  const project = new Project({ 'clean.c': main });
  project.must('gcc', '-fsanitize=address', 'clean.c', '-o', 'clean');
  const traced = await project.run([], ['./clean']);
  assert.notEqual(traced.status, 0);
  assert.match(traced.stderr, /warning: .*clean.*--poll/);
  assert.doesNotMatch((await project.build(['--poll'], ['./clean'])).stderr, /--poll/);
  assert.doesNotMatch((await project.run([], ['false'])).stderr, /--poll/);
});

test('it says when the work is in a daemon outside the build', async () => {
  const project = new Project({ gradlew: '#!/bin/sh\n"$@"\n' });
  fs.chmodSync(project.path('gradlew'), 0o755);
  fs.symlinkSync('/bin/true', project.path('java'));
  assert.match((await project.build([], ['./gradlew'])).stderr, /Gradle daemon, outside the build.*--no-daemon/);
  const inside = await project.build([], ['./gradlew', './java', 'org.gradle.launcher.daemon.bootstrap.GradleDaemon']);
  assert.deepEqual(inside.report.warnings, []);
});

test('a server that a compiler leaves behind is not part of its job', async () => {
  const project = new Project({ scalac: '#!/bin/sh\n[ $1 = B.scala ] && exit\nsh -c "echo > up; read x < down" & read x < up\n' });
  fs.chmodSync(project.path('scalac'), 0o755);
  project.must('mkfifo', 'up', 'down');
  const { job } = await project.build(['--memory-budget', '1M'], ['sh', '-c', './scalac A.scala; ./scalac B.scala; echo > down']);
  assert.equal(job('scalac B.scala').held_ns, 0);
  assert.equal(job('sh -c echo > up; read x < down').kind, 'other');
});

test('the summary can be a table of all jobs, in a file', async () => {
  const project = new Project();
  const { stderr } = await project.build(['--format', 'tsv', '-o', 'jobs.tsv'], ['sh', '-c', '/bin/true; /bin/true']);
  assert.equal(stderr, '');
  assert.deepEqual(project.read('jobs.tsv').trim().split('\n').map((line) => line.split('\t')[1]), ['tool', 'sh', 'true', 'true']);
});

test('names from a build can do nothing to the terminal', async () => {
  const project = new Project();
  const { stderr, jobs } = await project.build(['--trace', 'trace.json'], ['true', '\x1b[2J"\n']);
  assert.ok(!stderr.includes('\x1b'));
  assert.equal(jobs[0].name, 'true \x1b[2J"\n');
  assert.ok(project.json('trace.json').traceEvents.some((event) => event.name === jobs[0].name));
});
