// A JVM to attach to. It obeys lines on its standard input, and answers each with "ok".
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;

public class Target {
    static final class Planted {
        final byte[] payload = new byte[1000];
    }

    static final List<Planted> hoard = new ArrayList<>();
    static volatile boolean spinning;

    static void spin() {
        while (true) spinning = true;
    }

    static void lockBoth(Object first, Object second, CyclicBarrier bothHoldOne) {
        synchronized (first) {
            try {
                bothHoldOne.await();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            synchronized (second) {
                throw new IllegalStateException("no deadlock");
            }
        }
    }

    static void deadlock() {
        Object a = new Object(), b = new Object();
        CyclicBarrier barrier = new CyclicBarrier(2);
        Thread left = new Thread(() -> lockBoth(a, b, barrier), "left");
        Thread right = new Thread(() -> lockBoth(b, a, barrier), "right");
        left.start();
        right.start();
        while (left.getState() != Thread.State.BLOCKED || right.getState() != Thread.State.BLOCKED)
            Thread.yield();
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; System.out.println("ok")) {
            if (line.startsWith("plant "))
                for (int i = Integer.parseInt(line.substring(6)); i > 0; i--) hoard.add(new Planted());
            if (line.equals("deadlock")) deadlock();
            if (line.equals("spin")) {
                new Thread(Target::spin, "the \"busy\" one").start();
                while (!spinning) Thread.yield();
            }
        }
        System.exit(0);
    }
}
