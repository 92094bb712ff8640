import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;

/** Two threads spend 300 ms of CPU time in each of two writers, which is dozens of samples. */
public class Race {
    static final int[] A_TABLE = { 1, 2, 3 };
    static final Map<Integer, Long> CACHE = new HashMap<>(Map.of(0, 0L));
    static long racy, locked, byOverload;

    static void write(int count, String[] unused) {
        for (int i = 0; i < count; i++)
            racy = racy * 31 + i;
        CACHE.put(0, racy);
    }

    static void write(long value) {
        byOverload = value;
    }

    static synchronized long writeLocked(int count) {
        for (int i = 0; i < count; i++)
            locked = locked * 31 + i;
        return locked;
    }

    static void work() {
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 300_000_000)
            write(100_000, null);
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 600_000_000)
            writeLocked(100_000);
    }

    public static void main(String[] arguments) {
        System.out.println(ProcessHandle.current().pid());
        new Thread(Race::work).start();
        new Thread(Race::work).start();
    }
}
