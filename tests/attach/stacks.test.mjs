import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { binary, must } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';
import { listensOnTcp, startJvm, startNode } from './targets.mjs';

const printStack = path.join(path.dirname(binary), 'tests/attach/attach_print_stack');
const stackOf = (target) => must(printStack, [String(target.pid)]);

for (const name of ['jdk8', 'jdk25']) {
  const { bin, skip } = optionalTool(name);
  test(`finds the working thread of ${name}`, { skip }, async (context) => {
    const jvm = await startJvm(context, path.join(bin, 'java'));
    assert.match(stackOf(jvm), /^main\njava.io.FileInputStream.readBytes Native Method\n[^]*Target.main Target.java:\d+\n$/);
    await jvm.tell('spin');
    assert.match(stackOf(jvm), /^the "busy" one\nTarget.spin Target.java:\d+\n[^]*java.lang.Thread.run Thread.java:\d+\n$/);
    await jvm.tell('deadlock');
    assert.match(stackOf(jvm), /^(left|right) \(deadlocked\)\nTarget.lockBoth /);
  });
}

test("gives Node's stack, which is empty while it is idle", async (context) => {
  const node = await startNode(context);
  assert.equal(stackOf(node), 'main\n');
  await node.tell('spin');
  assert.match(stackOf(node), /^main\nspin file:.*target.mjs:\d+\n\(anonymous\) file:.*target.mjs:\d+\n/);
  assert.equal(listensOnTcp(node.pid), false);
});
