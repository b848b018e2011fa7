// The VMs and compilers that tests use beyond the system's own. `./dev` installs them.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache');
const tools = process.env.HEAPHOUND_TOOLS ?? path.join(cache, 'heaphound-tools');

/**
 * The `bin` folder of 'jdk8', 'jdk25', 'dart' or 'kotlin', and a `skip` for node:test that says
 * when it is missing. With HEAPHOUND_ALL_TOOLS set, as in CI, a missing tool is an error.
 */
export function optionalTool(name) {
  const bin = path.join(tools, name, 'bin');
  if (fs.existsSync(bin)) return { bin, skip: false };
  if (process.env.HEAPHOUND_ALL_TOOLS) throw new Error(`${name} is not installed in ${tools}`);
  return { bin, skip: `${name} is not installed; ./dev test installs it if it finds micromamba` };
}
