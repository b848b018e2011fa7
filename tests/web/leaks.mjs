// Dumps of one small program in each language. `Registry.pending` holds a list of `Order`s, each with
// a note that is markup.
import fs from 'node:fs';
import path from 'node:path';

import { must, scratch } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';

export const ORDERS = 3000;
export const NOTE = '</script><img src=x onerror=alert(1)> sesame';
export const MARKUP_CLASS = 'A<!--<script><img src=x onerror=f()>';
export const dart = optionalTool('dart');

/** No compiler takes such a name, so a class is renamed in the dump, to a name that is as long. */
const PLAIN_CLASS = 'Z'.repeat(MARKUP_CLASS.length);

const dumps = scratch();

function dump(fileName, source, command, ...args) {
  const folder = fs.mkdtempSync(path.join(dumps, 'leak')), file = path.join(folder, 'leak.heap');
  fs.writeFileSync(path.join(folder, fileName), source);
  must(command, [fileName, `${file}.hprof`, ...args], { cwd: folder });
  const bytes = fs.readFileSync(`${file}.hprof`, 'latin1').replaceAll(PLAIN_CLASS, MARKUP_CLASS);
  fs.writeFileSync(file, bytes, 'latin1');
  return file;
}

/** Also an array of `slots` bytes, and chains whose cells repeat in cycles of one, two and three. */
export function javaLeak({ orders = ORDERS, slots = 1, cells = 1 } = {}) {
  return dump('Leak.java', `
    import com.sun.management.HotSpotDiagnosticMXBean;
    import java.lang.management.ManagementFactory;
    import java.util.*;
    public class Leak {
      static Registry registry = new Registry(), branch = new Branch();
      static byte[] slots = new byte[${slots}];
      static Object chain;
      public static void main(String[] args) throws Exception {
        for (int i = 0; i < ${orders}; i++) registry.pending.add(new Order());
        slots[${slots} - 1] = 77;
        for (int cycle : new int[] {2, 1, 3, 1})
          for (int i = 0; i < ${cells} + cycle; i++) {
            Cell cell = new Cell();
            if (i % cycle == 0) cell.a = chain; else if (i % cycle == 1) cell.b = chain; else cell.c = chain;
            chain = cell;
          }
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
      }
    }
    class Cell { Object a, b, c, load = new Load(); }
    class Load {}
    class Registry { List<Order> pending = new ArrayList<>(); }
    class Branch extends Registry { Object twin = pending; }
    class Order { String note = new String("${NOTE}"); Object cargo = new ${PLAIN_CLASS}(); }
    class ${PLAIN_CLASS} { long[] bulk = new long[500]; }`, 'java');
}

/** `more` is further code to run. */
export function nodeLeak(more = '') {
  return dump('leak.cjs', `
    class ${PLAIN_CLASS} { bulk = new Array(500).fill(null); }
    class Order { note = '${NOTE}'; cargo = new ${PLAIN_CLASS}(); }
    class Registry { pending = []; }
    globalThis.registry = new Registry();
    for (let i = 0; i < ${ORDERS}; i++) registry.pending.push(new Order());
    ${more}
    require('v8').writeHeapSnapshot(process.argv[2]);`, process.execPath);
}

export function dartLeak() {
  return dump('leak.dart', `
    import 'dart:developer';
    class ${PLAIN_CLASS} { final bulk = List<Object?>.filled(1000, null); }
    class Order { String note = '${NOTE}'; Object cargo = ${PLAIN_CLASS}(); }
    class Registry { List<Order> pending = []; }
    final registry = Registry();
    void main(List<String> args) {
      for (var i = 0; i < ${ORDERS}; i++) registry.pending.add(Order());
      NativeRuntime.writeHeapSnapshotToFile(args[0]);
      print(registry.pending.length);
    }`, path.join(dart.bin, 'dartvm'));
}
