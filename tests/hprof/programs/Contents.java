import java.util.*;
import java.util.concurrent.*;

/** Values and collections whose contents are known. */
public class Contents {
    static class Größe𝒳 {
        boolean yes = true;
        byte small = -7;
        char letter = 'é';
        float third = 1 / 3f;
        long large = -1234567890123L;
        String latin = "café secret", wide = "東京 😀 secret";
        Object nothing;
    }

    static class Pair { long[] left, right; }

    static final Größe𝒳 VALUES = new Größe𝒳();
    static final int[] SQUARES = new int[1000];
    static final Pair PAIR = new Pair();
    static final Map<String, Object> BY_NAME = new TreeMap<>();
    static final Map<String, long[]> BY_USER = new HashMap<>();

    static <T extends Collection<String>> T filled(T collection) {
        for (int i = 10; i < 40; i++) collection.add("e" + i);
        return collection;
    }

    static <T extends Map<? super String, ? super Integer>> T mapped(T map) {
        for (int i = 10; i < 40; i++) map.put(("e" + i).intern(), i);
        return map;
    }

    static void collections() {
        ArrayDeque<String> wrapped = new ArrayDeque<>(32);
        for (int i = 0; i < 20; i++) {
            wrapped.add("gone");
            wrapped.remove();
        }
        Object[] all = {
            filled(new ArrayList<>()), filled(new LinkedList<>()), filled(new Vector<>()), filled(wrapped),
            filled(new HashSet<>()), filled(new LinkedHashSet<>()), filled(new TreeSet<>()),
            filled(new PriorityQueue<>()), filled(new CopyOnWriteArrayList<>()),
            filled(new ConcurrentLinkedQueue<>()), filled(new LinkedBlockingQueue<>()),
            filled(new ArrayBlockingQueue<>(50)), filled(ConcurrentHashMap.newKeySet()),
            Collections.unmodifiableList(filled(new ArrayList<>())),
            mapped(new HashMap<>()), mapped(new LinkedHashMap<>()), mapped(new TreeMap<>()),
            mapped(new ConcurrentHashMap<>()), mapped(new Hashtable<>()), mapped(new IdentityHashMap<>()),
            mapped(new WeakHashMap<>()), mapped(new Properties()),
            Collections.synchronizedMap(mapped(new HashMap<>())),
        };
        for (Object collection : all) BY_NAME.put(collection.getClass().getName(), collection);
    }

    static void virtualThread() throws Exception {
        if (System.getProperty("java.specification.version").matches("1\\..*|1.")) return;
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) () -> {
            long[] own = new long[50_000];
            started.countDown();
            Self.sleep();
            System.out.println(own.length);
        });
        started.await();
        while (thread.getState() != Thread.State.TIMED_WAITING) Thread.sleep(5);
        BY_USER.put("pin", new long[] {thread.hashCode()});
    }

    static void outer(String file) {
        long[] mine = new long[100_000];
        inner(file, mine);
        System.out.println(mine.length);
    }

    static void inner(String file, long[] borrowed) {
        long[] mine = new long[200_000];
        Self.dump(file);
        System.out.println(mine.length + borrowed.length);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < SQUARES.length; i++) SQUARES[i] = i * i;
        PAIR.left = PAIR.right = new long[1000];
        BY_USER.put("secret user", new long[300_000]);
        collections();
        virtualThread();
        outer(args[0]);
    }
}
