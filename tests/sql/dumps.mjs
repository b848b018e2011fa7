// One small shop in three languages: 300 sessions of 3 users in a map, each with a cart.
import fs from 'node:fs';
import path from 'node:path';
import { must, scratch } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';

export const SESSIONS = 300;
export const USERS = ['ada', 'Zoë', '李雷'];
export const SECRET = 'jdbc:h2:mem;password=hunter2';
export const folder = scratch();

const java = String.raw`
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.*;

public class Shop {
    static Map<String, Session> sessions = new HashMap<>();
    static String url = "jdbc:h2:mem;pass".concat("word=hunter2");
    static String formula = "=1+1", empty = "";
    static int[] squares = new int[5000];
    static WeakReference<Session> last;

    public static void main(String[] args) throws Exception {
        String[] users = {"ada", "Zo\u00eb", "\u674e\u96f7"};
        for (int i = 0; i < ${SESSIONS}; i++) sessions.put("s" + i, new Session(users[i % 3], i));
        for (int i = 0; i < squares.length; i++) squares[i] = i * i;
        last = new WeakReference<>(sessions.get("s7"));
        long[] buffer = new long[200000];
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
            .dumpHeap(args[0], true);
        System.out.println(buffer.length);
    }
}

class Session {
    String user;
    int hits;
    double load = 0.25;
    char grade = 'A';
    Long serial;
    List<byte[]> cart = new ArrayList<>();

    Session(String user, int hits) {
        this.user = new String(user.toCharArray());
        this.hits = hits;
        serial = 7000000000L + hits;
        for (int i = 0; i < hits % 3; i++) cart.add(new byte[1000 + 8 * hits]);
    }
}`;

const javascript = `
class Session {
  constructor(user, hits) {
    this.user = user;
    this.cart = Array.from({ length: hits % 3 }, () => ({}));
  }
}
const users = ${JSON.stringify(USERS)};
globalThis.url = ${JSON.stringify(SECRET)};
globalThis.sessions = new Map();
for (let i = 0; i < ${SESSIONS}; i++) sessions.set('s' + i, new Session(users[i % 3], i));
require('v8').writeHeapSnapshot(process.argv[2]);`;

const dart = `
import 'dart:developer';

class Session {
  final String user;
  final List<Object> cart;
  Session(this.user, int hits) : cart = [for (var i = 0; i < hits % 3; i++) Object()];
}

final sessions = <String, Session>{};
String url = '';

void main(List<String> args) {
  const users = ${JSON.stringify(USERS)};
  url = ${JSON.stringify(SECRET)};
  for (var i = 0; i < ${SESSIONS}; i++) sessions['s$i'] = Session(users[i % 3], i);
  NativeRuntime.writeHeapSnapshotToFile(args[0]);
  print([url, for (final s in sessions.values) [s.user, s.cart]].length);
}`;

function dumpOf(program, sourceName, source, dumpName) {
  const [sourceFile, dump] = [sourceName, dumpName].map((name) => path.join(folder, name));
  fs.writeFileSync(sourceFile, source);
  must(program, [sourceFile, dump]);
  return dump;
}

const dartTool = optionalTool('dart');

export const hprof = dumpOf('java', 'Shop.java', java, 'shop.hprof');
export const dumps = [
  { name: 'HPROF', dump: hprof },
  { name: 'V8', dump: dumpOf(process.execPath, 'shop.cjs', javascript, 'shop.heapsnapshot') },
  {
    name: 'Dart',
    skip: dartTool.skip,
    dump: dartTool.skip || dumpOf(path.join(dartTool.bin, 'dart'), 'shop.dart', dart, 'shop.dartheap'),
  },
];
