// Between them, these classes have every attribute that the ABI depends on.
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.function.Supplier;

@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE_USE, ElementType.PARAMETER, ElementType.METHOD, ElementType.RECORD_COMPONENT})
@interface Note {
    String[] text() default {"a"};
    Class<?> type() default Object.class;
    Deprecated inner() default @Deprecated(since = "1");
    double real() default 0.5;
}

sealed interface Shape {
    record Point<T>(@Note int x, List<@Note(text = "b") T> rest) implements Shape {}
    enum Corner implements Shape { LEFT, RIGHT {} }
}

abstract class Features<T extends @Note Comparable<T>> implements @Note Runnable {
    public static final long LONG = 1L << 40;
    protected static final String TEXT = "\u00e9\0\ud800";
    private T hidden;

    @Note
    abstract <E extends Exception> T[] all(@Note final int count, @Deprecated String... names) throws @Note E;

    Supplier<Object> lambda() {
        return () -> new Object() {};
    }

    private class Hidden {}

    public class Inner extends Hidden {}
}
