// Plants a heap of known shape and writes its snapshot: dartvm planted.dart FILE ORDERS
import 'dart:collection';
import 'dart:developer';
import 'dart:isolate';
import 'dart:typed_data';

class Archive {
  final List<Order> orders = [];
}

/// Inherits the field that leaks.
class Shop extends Archive {}

class Order {
  final Uint8List receipt = Uint8List(400);
}

class Link {
  final Link? previous;
  final Uint8List weight = Uint8List(100);
  Link(this.previous);
}

class Heavy {
  final Uint8List bytes = Uint8List(100000);
}

class OnStack extends Heavy {}

class HeldWeakly extends Heavy {}

class Attached extends Heavy {}

class Key {}

class Outside {
  final bytes = TransferableTypedData.fromList([Uint8List(300000)]).materialize().asUint8List();
}

class Samples {
  Object small = -2, large = -0x7000000000000000, real = 0.25, yes = true;
  Object? nothing;
  final wide = 'snow \u2603 lone \ud800', long = 'x' * 1000;
  final list = [10, 20, 30]..add(40);
  final map = {'a': 1, 'b': 2, 'c': 3}..remove('b');
  final set = {7, 8, 9}..remove(7);
  final constant = const {'k': 5};
  final identity = LinkedHashMap.identity()..['i'] = 6;
  final hashMap = HashMap<String, int>()..['h'] = 11;
  final hashSet = HashSet<int>()..add(12);
  final queue = Queue<int>()
    ..add(2)
    ..addFirst(1);
}

Shop? shop;
Link? newestLink;
HeldWeakly? pin;
WeakReference<HeldWeakly>? weak;
Key? key;
final attachments = Expando<Attached>();
Outside? outside;
Samples? samples;

@pragma('vm:never-inline')
void plant(int orders) {
  shop = Shop();
  for (var i = 0; i < orders; i++) {
    shop!.orders.add(Order());
    newestLink = Link(newestLink);
  }
  weak = WeakReference(pin = HeldWeakly());
  attachments[key = Key()] = Attached();
  outside = Outside();
  samples = Samples();
}

void main(List<String> arguments) {
  plant(int.parse(arguments[1]));
  final local = OnStack();
  pin = null;
  NativeRuntime.writeHeapSnapshotToFile(arguments[0]);
  print(local.bytes.length);
}
