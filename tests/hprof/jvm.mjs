// Dumps of the programs beside this file, by real JVMs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { must, scratch } from '../support/heaphound.mjs';

const programs = fileURLToPath(new URL('programs', import.meta.url));
const env = { ...process.env, LC_ALL: 'C.UTF-8' };
const QUICK = ['-XX:TieredStopAtLevel=1', '-XX:SoftRefLRUPolicyMSPerMB=100000000', '-Xmx400m'];

/** Compiles the programs with the JDK in `bin`, or the one on PATH. */
export function jvm(bin = '') {
  const folder = scratch();
  const tool = (name) => path.join(bin, name);
  const sources = fs.readdirSync(programs).map((name) => path.join(programs, name));
  must(tool('javac'), ['-g', '-encoding', 'UTF-8', '-d', folder, ...sources], { env });
  let serial = 0;
  const newFile = () => path.join(folder, `${serial++}.hprof`);
  const command = (options, ...args) => [...QUICK, ...options, '-cp', folder, ...args];

  return {
    tool,
    command,
    newFile,

    /** For a program that takes the file to dump itself to, and then its own arguments. */
    dump(program, ...args) {
      const file = newFile();
      must(tool('java'), command([], program, file, ...args), { env });
      return file;
    },

    /** For a program that says when it is idle. Gives the dump and the JVM's own histogram. */
    async dumpWithHistogram(program, options, dumpOptions = '') {
      const file = newFile();
      const child = spawn(tool('java'), command(options, program), { env, stdio: ['pipe', 'pipe', 'ignore'] });
      try {
        for await (const output of child.stdout) if (String(output).includes('idle')) break;
        const script = `${file}.commands`;
        fs.writeFileSync(script, `GC.run\nGC.run\nGC.class_histogram\nGC.heap_dump ${dumpOptions} ${file}\n`);
        return { file, histogram: must(tool('jcmd'), [String(child.pid), '-f', script], { env }) };
      } finally {
        if (child.kill()) await once(child, 'exit');
      }
    },
  };
}
