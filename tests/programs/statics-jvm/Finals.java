// Final fields. "//=" gives the class of the field on its line, and then all that is remarked on it.
package planted;

import java.text.SimpleDateFormat;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.function.*;
import java.util.regex.Pattern;
import java.util.stream.*;

class Finals {
    static final long LIMIT = 1L << 40; //= constant
    static final String HOME = System.getProperty("user.home"); //= constant
    static final Pattern WORD = Pattern.compile("\\w+"); //= constant
    static final Object BOXED = 7; //= constant
    static final Object SENTINEL = new Object(); //= constant
    static final int[] NONE = {}; //= constant
    static final Runnable NOTHING = () -> {}; //= constant
    static final Point ORIGIN = new Point(0); //= constant
    static final List<String> EMPTY = Collections.emptyList(); //= constant
    static final List<String> NAMES = Collections.unmodifiableList(Arrays.asList("a", "b")); //= constant: unmodifiable
    static final Map<String, Class<? extends List<?>>> MADE = make(); //= constant: unmodifiable
    static final List<Colour> COLOURS = Collections.unmodifiableList(Arrays.asList(Colour.values())); //= constant: unmodifiable
    static final Set<Runnable> JOBS = Collections.singleton(NOTHING); //= constant: unmodifiable, though its elements may not be

    static final int[][] GRID = new int[3][3]; //= reference: array; contents changed by planted.Finals.change (Finals.java:*)
    static final char[] DIGITS = "01".toCharArray(); //= reference: array
    static final byte[] BUFFER = new byte[8]; //= reference: array; contents changed under a lock by planted.Finals.change (Finals.java:*)
    static final Map<String, String> CACHE = new HashMap<>(); //= reference: mutable collection; contents changed by planted.Finals.change (Finals.java:*) and in 1 more place
    static final List<String> FIXED_SIZE = Arrays.asList("a"); //= reference: mutable collection
    static final List<String> EITHER = HOME.isEmpty() //= reference: mutable collection
            ? Collections.emptyList()
            : Arrays.asList(HOME);
    static final List<String> COLLECTED = Stream.of("a") //= reference: mutable collection
            .map(String::trim)
            .collect(Collectors.toList());
    static final Map<String, String> VIEW = Collections.unmodifiableMap(CACHE); //= reference: a read-only view of shared state
    static final Set<String> KEYS = Collections.unmodifiableSet(CACHE.keySet()); //= reference: a read-only view of shared state
    static final List<int[]> ROWS = Collections.singletonList(new int[1]); //= reference: unmodifiable, but its elements are not
    static final Map<String, String> GUARDED = Collections.synchronizedMap(new HashMap<>()); //= reference: each call on it is thread-safe*
    static final java.text.DateFormat DAY = new SimpleDateFormat("yyyy"); //= reference: a format, which changes even as it formats or parses; contents changed by planted.Finals.change (Finals.java:*)
    static final StringBuilder TEXT = new StringBuilder(); //= reference: mutable object
    static final Counter HITS = new Counter(); //= reference: its field count is not final; contents changed by planted.Finals.change (Finals.java:*)
    static final Tally TALLY = new Tally(); //= reference: its field count is not final
    static final Map<String, String> ENVIRONMENT = System.getenv(); //= reference: not known to be immutable: that depends on what java.lang.System.getenv returns
    static final List<String> WRAPPED = wrap(FIXED_SIZE); //= reference: not known to be immutable: that depends on who else holds what it wraps
    static final Object FAILURE = new Error(); //= reference: not known to be immutable: that depends on java.lang.Error, which is not in the input

    static final AtomicLong NEXT = new AtomicLong(); //= atomic
    static final Map<String, String> SHARED = new ConcurrentHashMap<>(); //= atomic: concurrent
    static final Set<String> SEEN = Collections.newSetFromMap(new ConcurrentHashMap<>()); //= atomic: concurrent
    static final ThreadLocal<SimpleDateFormat> OWN = ThreadLocal.withInitial(SimpleDateFormat::new); //= thread-local
    static final Object OLD_STYLE = new ThreadLocal<int[]>() {}; //= thread-local
    static final Lock GATE = new ReentrantLock(); //= lock
    static final Object MONITOR = new Object(); //= lock

    // These share a slot of the initialiser's locals.
    static final Map<Integer, String> FILLED; //= constant: unmodifiable
    static final List<String> BACKING; //= reference: mutable collection
    static final List<String> FRONT; //= reference: a read-only view of shared state
    static final List<String> LAST; //= reference: mutable collection

    static {
        Map<Integer, String> map = new TreeMap<>();
        for (int i = 0; i < 3; i++)
            map.put(i, "x");
        FILLED = Collections.unmodifiableMap(map);
    }

    static {
        List<String> list = new ArrayList<>();
        BACKING = list;
        FRONT = Collections.unmodifiableList(list);
    }

    static {
        List<String> previous = EMPTY, current = EMPTY;
        for (int i = 0; i < 3; i++) {
            previous = current;
            current = new LinkedList<>();
        }
        LAST = previous;
    }

    static Map<String, Class<? extends List<?>>> make() {
        if (HOME == null)
            return Collections.emptyMap();
        return Collections.unmodifiableMap(new HashMap<>());
    }

    static List<String> wrap(List<String> list) {
        return Collections.unmodifiableList(list);
    }

    static void change(TimeUnit unit) {
        assert unit != null;
        switch (unit) {
        case DAYS:
            GRID[1][2] = 3; //< GRID Finals.change contents
        }
        String today = DAY.format(new Date()); //< DAY Finals.change contents
        CACHE.put("today", today); //< CACHE Finals.change contents
        GUARDED.put("today", today); //< GUARDED Finals.change contents locked
        SHARED.put("today", today);
        TALLY.add(); //< TALLY Finals.change contents
        TALLY.remember(today); //< TALLY Finals.change contents
        TALLY.addLocked();
        TALLY.share(today);
        TALLY.get();
        HITS.count++; //< HITS Finals.change contents
        synchronized (MONITOR) {
            CACHE.clear(); //< CACHE Finals.change contents locked
            System.arraycopy(DIGITS, 0, BUFFER, 0, 1); //< BUFFER Finals.change contents locked
        }
    }

    static final class Point {
        private int x;

        Point(int x) {
            this.x = x;
        }
    }

    static class Counter {
        int count;
    }

    static class Tally {
        int count;
        final List<String> words = new ArrayList<>();
        final Map<String, String> shared = new ConcurrentHashMap<>();

        void add() {
            step();
        }

        synchronized void addLocked() {
            step();
        }

        void step() {
            count++;
        }

        void remember(String word) {
            words.add(word);
        }

        void share(String word) {
            shared.put(word, word);
        }

        int get() {
            return count;
        }
    }

    enum Colour {
        RED, //= constant
    }

    enum Registry {
        INSTANCE; //= reference: its field names holds state

        final List<String> names = new ArrayList<>();
    }

    static class Holder {
        static final Finals ONLY = new Finals(); //= constant: lazy singleton, in a holder class
    }
}
