// Starting `heaphound serve` and Chromium, for the tests, the benchmark and the screenshot.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** The browser is $CHROMIUM, or `chromium` on the PATH. */
export async function launchChromium() {
  const { chromium } = await import('playwright-core');
  const onPath = (process.env.PATH ?? '').split(':').map((folder) => path.join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error('no chromium on the PATH; install it, or set CHROMIUM');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-lcd-text', '--disable-quic'] });
}

/**
 * Returns as soon as the server has printed its URL.
 * @param {string} heaphound
 * @param {string[]} args
 */
export async function startServer(heaphound, ...args) {
  const child = spawn(heaphound, ['serve', '--quiet', ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = once(child, 'exit').then(([status]) => status);
  process.on('exit', () => child.kill('SIGKILL'));
  const { value: line } = await readline.createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (!line) throw new Error(`heaphound serve ended with status ${await ended}`);
  const url = new URL(line), token = url.searchParams.get('token') ?? '';

  /** @param {string} route @param {Record<string, any>} query */
  const address = (route, query = {}) => `${url.origin}/api/${route}?${new URLSearchParams({ ...query, token })}`;

  /** @param {string} route @param {Record<string, any>} query @returns {Promise<any>} */
  async function get(route, query = {}) {
    const response = await fetch(address(route, query));
    if (!response.ok) throw new Error(`${route} gave ${response.status}: ${await response.text()}`);
    return response.json();
  }

  async function loaded() {
    while (!(await get('status')).ready) await sleep(50);
  }

  /** Gives its exit status. */
  function stop() {
    child.kill('SIGINT');
    return ended;
  }

  return { url, token, child, address, get, loaded, stop };
}
