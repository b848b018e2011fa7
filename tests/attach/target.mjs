// A Node process to attach to. It obeys lines on its standard input, and answers each with "ok".
import fs from 'node:fs';
import readline from 'node:readline';

class Planted {
  constructor(number) {
    this.payload = new Array(100).fill(number);
  }
}

globalThis.hoard = [];

function spin() {
  fs.writeSync(1, 'ok\n');
  for (;;);
}

function spinUntil(file) {
  fs.writeSync(1, 'ok\n');
  while (!fs.existsSync(file)) for (const end = Date.now() + 10; Date.now() < end;);
}

function block(pipe) {
  fs.writeSync(1, 'ok\n');
  fs.readFileSync(pipe);
}

readline.createInterface({ input: process.stdin }).on('line', (line) => {
  const [verb, argument] = line.split(' ');
  if (verb === 'plant') for (let i = 0; i < Number(argument); i++) globalThis.hoard.push(new Planted(i));
  if (verb === 'spin') spin();
  if (verb === 'spin-until') spinUntil(argument);
  if (verb === 'block') block(argument);
  fs.writeSync(1, 'ok\n');
});
