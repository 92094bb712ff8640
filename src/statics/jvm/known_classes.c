#include "statics/jvm/known_classes.h"

#include <string.h>

/* `scope` is a package or a class, and `names` lists the classes or members in it. Each name has a
 * space on both sides, and a final * matches any ending. The first row that matches counts. */
struct row {
    const char *scope, *names;
    enum jvm_nature nature;
};

static const struct row classes[] = {
    { .scope = "java/lang/",
      .names = " String Boolean Byte Character Short Integer Long Float Double Void Class Module "
               "Package StackTraceElement Runtime$Version ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/lang/",
      .names = " ThreadLocal InheritableThreadLocal ScopedValue ",
      .nature = NATURE_THREAD_LOCAL },
    { .scope = "java/lang/",
      .names = " StringBuffer Thread ClassValue ",
      .nature = NATURE_SYNCHRONIZED },
    { .scope = "java/lang/", .names = " StringBuilder ", .nature = NATURE_UNSAFE },
    { .scope = "java/lang/invoke/",
      .names = " MethodHandle MethodType VarHandle MethodHandles$Lookup ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/lang/reflect/",
      .names = " Method Field Constructor ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/lang/ref/", .names = " ReferenceQueue Cleaner ", .nature = NATURE_CONCURRENT },
    { .scope = "java/math/",
      .names = " BigInteger BigDecimal MathContext RoundingMode ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/time/format/",
      .names = " DateTimeFormatterBuilder ",
      .nature = NATURE_UNSAFE },
    { .scope = "java/time/format/", .names = " DateTimeFormatter ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/time/temporal/",
      .names = " ChronoUnit ChronoField ValueRange ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/time/",
      .names = " Duration Instant Local* Offset* Zone* Period Year* Month* DayOfWeek ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/io/", .names = " File ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/io/",
      .names = " PrintStream PrintWriter ByteArrayOutputStream StringWriter ",
      .nature = NATURE_SYNCHRONIZED },
    { .scope = "java/net/",
      .names = " URI URL InetAddress InetSocketAddress ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/nio/", .names = " ByteOrder ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/nio/",
      .names = " ByteBuffer CharBuffer ShortBuffer IntBuffer LongBuffer FloatBuffer DoubleBuffer "
               "MappedByteBuffer ",
      .nature = NATURE_UNSAFE },
    { .scope = "java/nio/charset/", .names = " Charset ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/nio/charset/",
      .names = " CharsetEncoder CharsetDecoder ",
      .nature = NATURE_UNSAFE },
    { .scope = "java/nio/file/",
      .names = " Path LinkOption StandardOpenOption StandardCopyOption ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/security/", .names = " MessageDigest Signature ", .nature = NATURE_UNSAFE },
    { .scope = "java/security/", .names = " SecureRandom ", .nature = NATURE_SYNCHRONIZED },
    { .scope = "java/text/",
      .names =
          " DateFormat SimpleDateFormat NumberFormat DecimalFormat MessageFormat ChoiceFormat ",
      .nature = NATURE_FORMAT },
    { .scope = "java/awt/", .names = " Color Font ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/util/",
      .names = " Locale UUID Currency OptionalInt OptionalLong OptionalDouble HexFormat "
               "Base64$Encoder Base64$Decoder ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/util/", .names = " Optional ", .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/",
      .names = " Hashtable Vector Stack Properties Random Timer ",
      .nature = NATURE_SYNCHRONIZED },
    { .scope = "java/util/",
      .names =
          " ArrayList LinkedList ArrayDeque PriorityQueue HashMap LinkedHashMap TreeMap EnumMap "
          "IdentityHashMap WeakHashMap HashSet LinkedHashSet TreeSet EnumSet BitSet ",
      .nature = NATURE_COLLECTION },
    { .scope = "java/util/",
      .names = " Date Calendar GregorianCalendar TimeZone Scanner Formatter StringJoiner "
               "SplittableRandom ",
      .nature = NATURE_UNSAFE },
    { .scope = "java/util/regex/", .names = " Pattern ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/util/regex/", .names = " Matcher ", .nature = NATURE_UNSAFE },
    { .scope = "java/util/zip/",
      .names = " CRC32 CRC32C Adler32 Deflater Inflater ",
      .nature = NATURE_UNSAFE },
    { .scope = "java/util/logging/", .names = " Level ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/util/concurrent/atomic/",
      .names = " AtomicIntegerFieldUpdater AtomicLongFieldUpdater AtomicReferenceFieldUpdater ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/util/concurrent/atomic/", .names = " * ", .nature = NATURE_ATOMIC },
    { .scope = "java/util/concurrent/locks/", .names = " * ", .nature = NATURE_LOCK },
    { .scope = "java/util/concurrent/", .names = " TimeUnit ", .nature = NATURE_IMMUTABLE },
    { .scope = "java/util/concurrent/",
      .names = " Semaphore CountDownLatch CyclicBarrier Phaser ",
      .nature = NATURE_LOCK },
    { .scope = "java/util/concurrent/",
      .names =
          " Concurrent* CopyOnWrite* Blocking* Linked* ArrayBlockingQueue PriorityBlockingQueue "
          "DelayQueue SynchronousQueue TransferQueue Exchanger CompletableFuture ExecutorService "
          "ScheduledExecutorService ThreadPoolExecutor ScheduledThreadPoolExecutor ForkJoinPool ",
      .nature = NATURE_CONCURRENT },
    { .scope = "javax/crypto/", .names = " Cipher Mac ", .nature = NATURE_UNSAFE },
    { .scope = "javax/xml/parsers/",
      .names = " DocumentBuilder* SAXParser* ",
      .nature = NATURE_UNSAFE },
    { .scope = "javax/xml/namespace/", .names = " QName ", .nature = NATURE_IMMUTABLE },
    { .scope = "com/google/common/collect/",
      .names = " ImmutableList ImmutableSet ImmutableMap ImmutableBiMap ImmutableSortedSet "
               "ImmutableSortedMap ImmutableMultimap ImmutableMultiset ImmutableTable ",
      .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/logging/", .names = " Logger ", .nature = NATURE_LOGGER },
    { .scope = "java/lang/", .names = " System$Logger ", .nature = NATURE_LOGGER },
    { .scope = "org/slf4j/", .names = " Logger ", .nature = NATURE_LOGGER },
    { .scope = "org/apache/log4j/", .names = " Logger ", .nature = NATURE_LOGGER },
    { .scope = "org/apache/logging/log4j/", .names = " Logger ", .nature = NATURE_LOGGER },
    { .scope = "org/apache/commons/logging/", .names = " Log ", .nature = NATURE_LOGGER },
};

static const struct row members[] = {
    { .scope = "java/util/List", .names = " of copyOf ", .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/Set", .names = " of copyOf ", .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/Map",
      .names = " of ofEntries copyOf entry ",
      .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/stream/Stream", .names = " toList ", .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/Collections",
      .names = " empty* EMPTY_* reverseOrder ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/util/Collections",
      .names = " singleton* nCopies ",
      .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/Collections",
      .names = " unmodifiable* ",
      .nature = NATURE_READ_ONLY_VIEW },
    { .scope = "java/util/Collections", .names = " synchronized* ", .nature = NATURE_SYNCHRONIZED },
    { .scope = "java/util/Collections",
      .names = " newSetFromMap checked* asLifoQueue ",
      .nature = NATURE_VIEW },
    { .scope = "java/util/Arrays", .names = " asList ", .nature = NATURE_VIEW },
    { .scope = "java/util/Objects", .names = " requireNonNull ", .nature = NATURE_VIEW },
    { .scope = "java/util/Map", .names = " keySet values entrySet ", .nature = NATURE_VIEW },
    { .scope = "java/util/List", .names = " subList ", .nature = NATURE_VIEW },
    { .scope = "java/util/Comparator",
      .names = " naturalOrder reverseOrder ",
      .nature = NATURE_IMMUTABLE },
    { .scope = "java/lang/String",
      .names = " CASE_INSENSITIVE_ORDER ",
      .nature = NATURE_IMMUTABLE },
    /* A stream's collect returns what its collector makes. */
    { .scope = "java/util/stream/Collectors",
      .names = " toUnmodifiable* ",
      .nature = NATURE_UNMODIFIABLE },
    { .scope = "java/util/stream/Collectors",
      .names = " toConcurrentMap groupingByConcurrent ",
      .nature = NATURE_CONCURRENT },
    { .scope = "java/util/stream/Collectors",
      .names = " toList toSet toMap ",
      .nature = NATURE_COLLECTION },
    { .scope = "com/google/common/collect/Lists",
      .names = " newArrayList* newLinkedList ",
      .nature = NATURE_COLLECTION },
    { .scope = "com/google/common/collect/Sets",
      .names = " newConcurrentHashSet ",
      .nature = NATURE_CONCURRENT },
};

static bool is_among(const char *name, const char *words)
{
    for (const char *word = words + 1; *word;) {
        size_t length = strcspn(word, " ");
        if (word[length - 1] == '*' ? strncmp(name, word, length - 1) == 0
                                    : strncmp(name, word, length) == 0 && !name[length])
            return true;
        word += length + 1;
    }
    return false;
}

enum jvm_nature jvm_nature_of_class(const char *name)
{
    for (const struct row *row = classes; row < classes + G_N_ELEMENTS(classes); row++)
        if (g_str_has_prefix(name, row->scope) && is_among(name + strlen(row->scope), row->names))
            return row->nature;
    return NATURE_UNKNOWN;
}

enum jvm_nature jvm_nature_of_member(const struct class_constant *member)
{
    for (const struct row *row = members; row < members + G_N_ELEMENTS(members); row++)
        if (g_str_equal(member->owner, row->scope) && is_among(member->name, row->names))
            return row->nature;
    return NATURE_UNKNOWN;
}

int jvm_changed_operand(const struct class_constant *method, bool is_static)
{
    const char *owner = method->owner, *name = method->name;
    if (!g_str_has_prefix(owner, "java/"))
        return -1;
    if (is_static && g_str_equal(owner, "java/lang/System"))
        return g_str_equal(name, "arraycopy") ? 2 : -1;
    if (!is_static && g_str_equal(name, "getChars"))
        return 3;
    if (!is_static && is_among(name, " read readFully nextBytes ") && method->descriptor[1] == '[')
        return 1;
    bool changes_first = false;
    if (is_static)
        changes_first = is_among(owner, " java/util/Arrays java/util/Collections ") &&
                        is_among(name, " fill sort setAll addAll shuffle reverse swap ");
    /* Formats keep their working state in fields. */
    else if (g_str_has_prefix(owner, "java/text/"))
        changes_first = is_among(name, " format parse* set* apply* ");
    else if (is_among(owner, " java/util/* java/nio/* java/security/* java/lang/StringB* "))
        changes_first = is_among(name, " add* put* remove* retainAll clear compute* merge replace* "
                                       "set* sort offer* poll* push pop append insert delete* "
                                       "update digest reset flip load ");
    return changes_first ? 0 : -1;
}
