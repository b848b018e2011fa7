import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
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

    static final List<Object> KEPT = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (Class<?> type : Sizes.class.getDeclaredClasses())
            for (int i = 0; i < 50; i++) KEPT.add(type.getDeclaredConstructor().newInstance());
        Class<?>[] elements = {byte.class, char.class, float.class, long.class, String.class, long[].class};
        for (Class<?> element : elements)
            for (int length = 0; length < 10; length++) KEPT.add(Array.newInstance(element, length));
        KEPT.add(new short[1 << 20]);
        KEPT.add(new ForkJoinPool(2));
        int captured = KEPT.size();
        KEPT.add((IntSupplier) () -> captured);
        System.out.println("idle");
        System.in.read();
    }
}
