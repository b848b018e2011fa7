import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** Fields that leave holes, arrays of every short length, and classes that the VM enlarges. */
public class Sizes {
    static class Flag { boolean on; }
    static class FlagAndLong extends Flag { long wide; }
    static class FillsTheHole extends FlagAndLong { short a; byte b; }
    static class Wide { double value; }
    static class WideAndReference extends Wide { Object next; }
    static class ReferenceAndChar extends WideAndReference { char c; Object next; }
    static class Worker extends Thread { int more; }
    static class Plugins extends ClassLoader { byte more; }

    static final String[] ENLARGED = {
        "java.lang.Module", "java.lang.StackFrameInfo", "java.lang.invoke.ConstantCallSite",
        "java.lang.invoke.MemberName", "java.lang.invoke.MethodHandleNatives$CallSiteContext",
        "java.lang.invoke.ResolvedMethodName", "java.util.concurrent.ConcurrentHashMap$CounterCell",
        "java.util.concurrent.Exchanger$Node", "java.util.concurrent.Exchanger$Slot",
        "java.util.concurrent.ForkJoinPool$WorkQueue", "java.util.concurrent.atomic.Striped64$Cell",
        "java.util.concurrent.SubmissionPublisher$BufferedSubscription",
    };

    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object dying;

    /** A dead object follows each one that is kept, unless the collector compacts them. */
    static void keep(Object object) {
        dying = new long[2];
        KEPT.add(object);
    }

    static void keepNested(Class<?> outer, int count) throws Exception {
        for (Class<?> type : outer.getDeclaredClasses())
            for (int i = 0; i < count; i++) keep(type.getDeclaredConstructor().newInstance());
    }

    static void keepEnlarged() throws Exception {
        Field unsafe = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        for (String name : ENLARGED) {
            try {
                keep(((sun.misc.Unsafe) unsafe.get(null)).allocateInstance(Class.forName(name)));
            } catch (ClassNotFoundException notInThisRelease) {
                continue;
            }
        }
    }

    static void park(int depth) {
        if (depth > 0) park(depth - 1);
        while (true) LockSupport.park();
    }

    /** Their frames are on the heap, in chunks of different sizes. */
    static void keepVirtualThreads() throws Exception {
        if (Double.parseDouble(System.getProperty("java.specification.version")) < 21) return;
        for (int i = 0; i < 8; i++) {
            int depth = 7 * i;
            Runnable task = () -> park(depth);
            Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
            keep(thread);
            while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        }
    }

    public static void main(String[] args) throws Exception {
        keepNested(Sizes.class, 50);
        keepEnlarged();
        keepVirtualThreads();
        Class<?>[] elements = {byte.class, char.class, float.class, long.class, String.class, long[].class};
        for (Class<?> element : elements)
            for (int length = 0; length < 10; length++) KEPT.add(Array.newInstance(element, length));
        KEPT.add(new short[1 << 20]);
        keep(new ForkJoinPool(2));
        int captured = KEPT.size();
        KEPT.add((IntSupplier) () -> captured);
        System.out.println("idle");
        System.in.read();
    }
}
