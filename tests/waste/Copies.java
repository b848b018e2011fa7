import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;

/** Plants copies and slack. Dumps FOLDER/before.hprof, then once after interning each field. */
public class Copies {
    static final int COUNT = 5000;

    static final class Symbol {
        final int serial;
        String packageName, alias, unique;
        Name name;
        int[] shape = {1, 2, 3, 4, 5, 6};
        Long stamp;
        final Object lock = new Object();
        final List<String> tags = new ArrayList<>(2);
        final List<Object> unused = new ArrayList<>(10);
        final List<Object> roomy = new ArrayList<>(20);

        Symbol(int serial) { this.serial = serial; }
    }

    /** Two objects that point at each other, and a string. */
    static final class Name {
        final Spelling spelling;

        Name(String text) { spelling = new Spelling(this, text); }
    }

    static final class Spelling {
        final Name name;
        final String text;

        Spelling(Name name, String text) { this.name = name; this.text = text; }
    }

    static final Symbol[] SYMBOLS = new Symbol[COUNT];
    static final List<Object> ALSO_HELD = new ArrayList<>();

    static String copy(String text) { return new String(text.toCharArray()); }

    static void plant() {
        for (int i = 0; i < COUNT; i++) {
            Symbol symbol = SYMBOLS[i] = new Symbol(i);
            symbol.packageName = copy("org.example.some.rather.long.package" + i % 50);
            symbol.alias = new String("these copies share their characters with the literal");
            symbol.unique = "symbol " + i;
            symbol.name = new Name(copy("name" + i % 20));
            symbol.stamp = 1000L + i;
            symbol.tags.add(copy("tag" + i % 3));
            symbol.tags.add(copy("\u001b[31m東京"));
            symbol.roomy.add(symbol);
            if (i % 7 == 0) ALSO_HELD.add(symbol.packageName);
            if (i % 9 == 0) ALSO_HELD.add(symbol.name.spelling);
        }
    }

    static void dump(String folder, String name) throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .dumpHeap(folder + "/" + name + ".hprof", true);
    }

    static void intern(String field) {
        Map<String, String> strings = new HashMap<>();
        Map<String, Name> names = new HashMap<>();
        for (Symbol symbol : SYMBOLS) {
            if (field.equals("packageName"))
                symbol.packageName = pooled(strings, symbol.packageName, symbol.packageName);
            if (field.equals("alias")) symbol.alias = pooled(strings, symbol.alias, symbol.alias);
            if (field.equals("name"))
                symbol.name = pooled(names, symbol.name.spelling.text, symbol.name);
            for (int at = 0; field.equals("tags") && at < 2; at++)
                symbol.tags.set(at, pooled(strings, symbol.tags.get(at), symbol.tags.get(at)));
        }
    }

    static <T> T pooled(Map<String, T> pool, String key, T value) {
        T known = pool.putIfAbsent(key, value);
        return known == null ? value : known;
    }

    public static void main(String[] arguments) throws Exception {
        dump(arguments[0], "warm-up");
        plant();
        dump(arguments[0], "before");
        for (String field : new String[] {"packageName", "alias", "name", "tags"}) {
            intern(field);
            dump(arguments[0], field);
        }
    }
}
