// Fields that are assigned. "//=" is as in Finals.java. "//<" names the field that its line assigns,
// the method, and whether that is under a lock, atomic or at start-up.
package planted;

import java.util.*;
import java.util.concurrent.locks.*;

class Writers {
    static int plain; //= mutable
    static double inherited; //= mutable
    static long hidden; //= mutable
    private static int secret; //= mutable
    static String untouched = "a"; //= mutable
    static ThreadLocal<String> loose = new ThreadLocal<>(); //= mutable: holds a ThreadLocal
    static int early; //= mutable
    static int größe𝒳; //= mutable

    static {
        untouched = "b";
        prepare();
    }

    private static void prepare() {
        early = 1; //< early Writers.prepare startup
    }

    Writers() {
        plain++; //< plain Writers.<init>
        größe𝒳 = 2; //< größe𝒳 Writers.<init>
    }

    static Runnable later() {
        return () -> plain = 2; //< plain Writers.lambda$later$0
    }

    static class Child extends Writers {
        static long hidden; //= mutable

        static {
            early = 2; //< early Writers$Child.<clinit> startup
        }

        void run(int n) {
            Child.inherited = 1; //< Writers.inherited Writers$Child.run
            hidden = 2; //< Child.hidden Writers$Child.run
            Writers.hidden = 3; //< Writers.hidden Writers$Child.run
            switch (n) {
            case 1:
            case 2:
            case 3:
                secret = 4; //< secret Writers$Child.run
            }
            switch (n) {
            case 10:
            case 1000:
                secret += 5; //< secret Writers$Child.run
            }
        }
    }
}

class Singletons {
    private static Singletons racy; //= mutable: lazy singleton
    private static Singletons backwards; //= mutable: lazy singleton
    private static Singletons safe; //= mutable: lazy singleton; assigned only under a lock
    private static Singletons broken; //= mutable: lazy singleton, double-checked without volatile; assigned only under a lock
    private static volatile Singletons checked; //= atomic: lazy singleton, double-checked; volatile; assigned only under a lock
    private static Singletons replaced; //= mutable

    static class Inner {
        Singletons racy() {
            if (racy == null)
                racy = new Singletons(); //< racy Singletons$Inner.racy
            return racy;
        }
    }

    static Singletons backwards() {
        if (null != backwards)
            return backwards;
        return backwards = new Singletons(); //< backwards Singletons.backwards
    }

    static synchronized Singletons safe() {
        if (safe == null)
            safe = new Singletons(); //< safe Singletons.safe locked
        return safe;
    }

    static Singletons broken() {
        if (broken == null)
            synchronized (Singletons.class) {
                if (broken == null)
                    broken = new Singletons(); //< broken Singletons.broken locked
            }
        return broken;
    }

    static Singletons checked() {
        Singletons one = checked;
        if (one == null)
            synchronized (Singletons.class) {
                one = checked;
                if (one == null)
                    checked = one = new Singletons(); //< checked Singletons.checked locked
            }
        return one;
    }

    static void replace() {
        if (replaced != null)
            replaced.notifyAll();
        replaced = new Singletons(); //< replaced Singletons.replace
    }
}

class Guards {
    static final ReadWriteLock LOCK = new ReentrantReadWriteLock(); //= lock
    static volatile boolean stop; //= atomic: volatile
    static volatile int count; //= mutable: volatile, but read and then assigned without a lock
    static volatile List<String> names = new ArrayList<>(); //= mutable: volatile; contents changed by planted.Guards.flags (Writers.java:*)
    static int partly; //= mutable
    static int helped; //= mutable: assigned only under a lock
    static int assisted; //= mutable: assigned only under a lock
    static Map<String, String> late; //= mutable*
    static int escaped; //= mutable
    static int own; //= mutable: assigned under the lock of an instance, which others do not share
    static int written; //= mutable: assigned only under a lock
    static int read; //= mutable
    final Object mine = new Object();

    static void flags() {
        stop = true; //< stop Guards.flags atomic
        count++; //< count Guards.flags
        names.add("a"); //< names Guards.flags contents
    }

    static Runnable blocks(boolean leave) {
        partly = 1; //< partly Guards.blocks
        synchronized (Guards.class) {
            if (leave)
                return Guards::escape;
            partly = 2; //< partly Guards.blocks locked
            help();
            assist();
            escape();
        }
        partly = 3; //< partly Guards.blocks
        return null;
    }

    private static void help() {
        helped++; //< helped Guards.help locked
    }

    static void assist() {
        assisted++; //< assisted Guards.assist locked
    }

    static void fill() {
        late = new java.util.concurrent.ConcurrentHashMap<>(); //< late Guards.fill
        late.put("a", "b");
    }

    private static void escape() {
        escaped++; //< escaped Guards.escape
    }

    synchronized void instances() {
        own = 1; //< own Guards.instances
    }

    void fields() {
        synchronized (mine) {
            own = 2; //< own Guards.fields
        }
    }

    static void locks(boolean leave) {
        LOCK.writeLock().lock();
        try {
            if (leave)
                return;
            written = 1; //< written Guards.locks locked
        } finally {
            LOCK.writeLock().unlock();
        }
        LOCK.readLock().lock();
        try {
            read = 1; //< read Guards.locks
        } finally {
            LOCK.readLock().unlock();
        }
        LOCK.writeLock().lock();
        written = 2; //< written Guards.locks locked
        LOCK.writeLock().unlock();
    }
}
