// What needs Java 17. The marks are as in Finals.java.
package planted;

import java.util.*;
import java.util.stream.*;

class Modern {
    record Pair(String name, int number) {}

    static final class Device {
        final long handle;

        Device(long handle) {
            this.handle = handle;
        }

        native void launch();
    }

    record Bag(List<String> items) {}

    static final List<String> LIST = List.of("a", "b"); //= constant: unmodifiable
    static final Map<String, Pair> PAIRS = Map.of("a", new Pair("a", 1)); //= constant: unmodifiable
    static final Set<String> SET = Stream.of("a").collect(Collectors.toUnmodifiableSet()); //= constant: unmodifiable
    static final Map<String, StringBuilder> TEXTS = Map.of("a", new StringBuilder()); //= reference: unmodifiable, but its elements are not
    static final Map<String, List<String>> LISTS = Map.of("a", new ArrayList<>()); //= reference: unmodifiable, but its elements are not
    static final Device DEVICE = new Device(0); //= reference: not known to be immutable: that depends on what its native methods keep
    static final Bag BAG = new Bag(new ArrayList<>()); //= reference: not known to be immutable: that depends on what its field items holds
    static final Object CHOSEN = switch (LIST.size()) { //= reference: array
        case 1 -> "one";
        case 2 -> new int[2];
        default -> null;
    };
}
