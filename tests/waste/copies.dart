// Plants copies and writes a snapshot: dartvm copies.dart FILE [intern]
import 'dart:developer';

class Entry {
  String host;
  final String page;
  final Corner corner = Corner(1, 2);
  final List<int> empty = [];
  Entry(this.host, this.page);
}

class Corner {
  final Object x, y;
  Corner(this.x, this.y);
}

final entries = <Entry>[];
final alsoHeld = <String>[];

void main(List<String> arguments) {
  final pool = <String, String>{};
  for (var i = 0; i < 10000; i++) {
    final entry = Entry('server-${i % 10}.example.org', '${'long ' * 40}$i'.padRight(300));
    if (i % 5 == 0) alsoHeld.add(entry.host);
    if (arguments.length > 1) entry.host = pool[entry.host] ??= entry.host;
    entries.add(entry);
  }
  NativeRuntime.writeHeapSnapshotToFile(arguments[0]);
}
