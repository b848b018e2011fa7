import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.nio.file.*;
import java.util.*;
import java.util.function.Supplier;
import javax.management.ObjectName;

/** A large constant cache and small leaks: Grower STEM AGE. Writes STEM.hprof and STEM.histo. */
public class Grower {
    static final class Item {
        final byte[] payload = new byte[200];
    }

    static final class Module {
        final List<long[]> log = new ArrayList<>();
        char[] memo; // filled in later, by owners that were always there
    }

    static final class Cell {
        final Cell next;

        Cell(Cell next) { this.next = next; }
    }

    static final Map<Integer, Item> CACHE = new HashMap<>();
    static final Map<Integer, Item> SAME_CACHE = CACHE;
    static final List<Item> LEAK = new ArrayList<>();
    static final List<Module> MODULES = List.of(new Module(), new Module(), new Module());
    static final List<Supplier<Integer>> CALLBACKS = new ArrayList<>();
    static final ThreadLocal<List<int[]>> SCRATCH = ThreadLocal.withInitial(ArrayList::new);
    static Cell chain;
    static SoftReference<byte[]> soft;

    /** Shifts the numbers and addresses of the lambdas that come after. */
    static void useOtherLambdas() {
        Runnable first = () -> {}, second = () -> {};
        first.run();
        second.run();
    }

    public static void main(String[] arguments) throws Exception {
        int age = Integer.parseInt(arguments[1]);
        if (age > 0) useOtherLambdas();
        for (int i = 0; i < 50000; i++) CACHE.put(i, new Item());
        for (int i = 0; i < 1000; i++) {
            int captured = i;
            CALLBACKS.add(() -> captured);
        }
        for (int i = 0; i < 10 + 500 * age; i++) LEAK.add(new Item());
        for (int i = 0; i < 100 * age; i++) MODULES.get(1).log.add(new long[100]);
        for (int i = 0; i < 1 + 100 * age; i++) SCRATCH.get().add(new int[150]);
        for (int i = 0; i < 10 + 3000 * age; i++) chain = new Cell(chain);
        for (Module module : MODULES) module.memo = age > 0 ? new char[3000] : null;
        soft = new SoftReference<>(new byte[1 + 30000 * age]);

        Object histogram = ManagementFactory.getPlatformMBeanServer().invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
            new Object[] {null}, new String[] {String[].class.getName()});
        Files.writeString(Path.of(arguments[0] + ".histo"), (String) histogram);
        histogram = null;
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .dumpHeap(arguments[0] + ".hprof", true);
    }
}
