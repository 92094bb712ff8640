// Leans on the JVM's signals: null checks that fault, stack overflows and safepoints.
public class Busy {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static long work() {
        long sum = 0;
        for (int i = 0; i < 3000000; i++) {
            String text = i % 500000 == 499999 ? null : Integer.toString(i);
            try {
                sum += text.hashCode();
            } catch (NullPointerException expected) {
                System.gc();
            }
        }
        try {
            return descend(0);
        } catch (StackOverflowError expected) {
            return sum;
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread other = new Thread(() -> System.out.println(work()));
        other.start();
        System.out.println(work());
        other.join();
    }
}
