#include "statics/jvm/known_classes.h"

#include <string.h>

/* Words have a space on each side, and one that ends in * stands for all that begin so. The first
 * row that matches counts. */
struct row {
    const char *scope, *words;
    enum jvm_nature nature;
};

static const struct row classes[] = {
    { "java/lang/",
      " String Boolean Byte Character Short Integer Long Float Double Void Class Module "
      "Package StackTraceElement Runtime$Version ",
      NATURE_IMMUTABLE },
    { "java/lang/", " ThreadLocal InheritableThreadLocal ScopedValue ", NATURE_THREAD_LOCAL },
    { "java/lang/", " StringBuffer Thread ClassValue ", NATURE_SYNCHRONIZED },
    { "java/lang/", " StringBuilder ", NATURE_UNSAFE },
    { "java/lang/invoke/", " MethodHandle MethodType VarHandle MethodHandles$Lookup ",
      NATURE_IMMUTABLE },
    { "java/lang/reflect/", " Method Field Constructor ", NATURE_IMMUTABLE },
    { "java/lang/ref/", " ReferenceQueue Cleaner ", NATURE_CONCURRENT },
    { "java/math/", " BigInteger BigDecimal MathContext RoundingMode ", NATURE_IMMUTABLE },
    { "java/time/format/", " DateTimeFormatterBuilder ", NATURE_UNSAFE },
    { "java/time/format/", " DateTimeFormatter ", NATURE_IMMUTABLE },
    { "java/time/temporal/", " ChronoUnit ChronoField ValueRange ", NATURE_IMMUTABLE },
    { "java/time/", " Duration Instant Local* Offset* Zone* Period Year* Month* DayOfWeek ",
      NATURE_IMMUTABLE },
    { "java/io/", " File ", NATURE_IMMUTABLE },
    { "java/io/", " PrintStream PrintWriter ByteArrayOutputStream StringWriter ",
      NATURE_SYNCHRONIZED },
    { "java/net/", " URI URL InetAddress InetSocketAddress ", NATURE_IMMUTABLE },
    { "java/nio/", " ByteOrder ", NATURE_IMMUTABLE },
    { "java/nio/",
      " ByteBuffer CharBuffer ShortBuffer IntBuffer LongBuffer FloatBuffer DoubleBuffer "
      "MappedByteBuffer ",
      NATURE_UNSAFE },
    { "java/nio/charset/", " Charset ", NATURE_IMMUTABLE },
    { "java/nio/charset/", " CharsetEncoder CharsetDecoder ", NATURE_UNSAFE },
    { "java/nio/file/", " Path LinkOption StandardOpenOption StandardCopyOption ",
      NATURE_IMMUTABLE },
    { "java/security/", " MessageDigest Signature ", NATURE_UNSAFE },
    { "java/security/", " SecureRandom ", NATURE_SYNCHRONIZED },
    { "java/text/",
      " DateFormat SimpleDateFormat NumberFormat DecimalFormat MessageFormat ChoiceFormat ",
      NATURE_FORMAT },
    { "java/awt/", " Color Font ", NATURE_IMMUTABLE },
    { "java/util/",
      " Locale UUID Currency OptionalInt OptionalLong OptionalDouble HexFormat "
      "Base64$Encoder Base64$Decoder ",
      NATURE_IMMUTABLE },
    { "java/util/", " Optional ", NATURE_UNMODIFIABLE },
    { "java/util/", " Hashtable Vector Stack Properties Random Timer ", NATURE_SYNCHRONIZED },
    { "java/util/",
      " ArrayList LinkedList ArrayDeque PriorityQueue HashMap LinkedHashMap TreeMap EnumMap "
      "IdentityHashMap WeakHashMap HashSet LinkedHashSet TreeSet EnumSet BitSet ",
      NATURE_COLLECTION },
    { "java/util/",
      " Date Calendar GregorianCalendar TimeZone Scanner Formatter StringJoiner SplittableRandom ",
      NATURE_UNSAFE },
    { "java/util/regex/", " Pattern ", NATURE_IMMUTABLE },
    { "java/util/regex/", " Matcher ", NATURE_UNSAFE },
    { "java/util/zip/", " CRC32 CRC32C Adler32 Deflater Inflater ", NATURE_UNSAFE },
    { "java/util/logging/", " Level ", NATURE_IMMUTABLE },
    { "java/util/concurrent/atomic/",
      " AtomicIntegerFieldUpdater AtomicLongFieldUpdater AtomicReferenceFieldUpdater ",
      NATURE_IMMUTABLE },
    { "java/util/concurrent/atomic/", " * ", NATURE_ATOMIC },
    { "java/util/concurrent/locks/", " * ", NATURE_LOCK },
    { "java/util/concurrent/", " TimeUnit ", NATURE_IMMUTABLE },
    { "java/util/concurrent/", " Semaphore CountDownLatch CyclicBarrier Phaser ", NATURE_LOCK },
    { "java/util/concurrent/",
      " Concurrent* CopyOnWrite* Blocking* Linked* ArrayBlockingQueue PriorityBlockingQueue "
      "DelayQueue SynchronousQueue TransferQueue Exchanger CompletableFuture ExecutorService "
      "ScheduledExecutorService ThreadPoolExecutor ScheduledThreadPoolExecutor ForkJoinPool ",
      NATURE_CONCURRENT },
    { "javax/crypto/", " Cipher Mac ", NATURE_UNSAFE },
    { "javax/xml/parsers/", " DocumentBuilder* SAXParser* ", NATURE_UNSAFE },
    { "javax/xml/namespace/", " QName ", NATURE_IMMUTABLE },
    { "com/google/common/collect/",
      " ImmutableList ImmutableSet ImmutableMap ImmutableBiMap ImmutableSortedSet "
      "ImmutableSortedMap ImmutableMultimap ImmutableMultiset ImmutableTable ",
      NATURE_UNMODIFIABLE },
    { "java/util/logging/", " Logger ", NATURE_LOGGER },
    { "java/lang/", " System$Logger ", NATURE_LOGGER },
    { "org/slf4j/", " Logger ", NATURE_LOGGER },
    { "org/apache/log4j/", " Logger ", NATURE_LOGGER },
    { "org/apache/logging/log4j/", " Logger ", NATURE_LOGGER },
    { "org/apache/commons/logging/", " Log ", NATURE_LOGGER },
};

static const struct row members[] = {
    { "java/util/List", " of copyOf ", NATURE_UNMODIFIABLE },
    { "java/util/Set", " of copyOf ", NATURE_UNMODIFIABLE },
    { "java/util/Map", " of ofEntries copyOf entry ", NATURE_UNMODIFIABLE },
    { "java/util/stream/Stream", " toList ", NATURE_UNMODIFIABLE },
    { "java/util/Collections", " empty* EMPTY_* reverseOrder ", NATURE_IMMUTABLE },
    { "java/util/Collections", " singleton* nCopies ", NATURE_UNMODIFIABLE },
    { "java/util/Collections", " unmodifiable* ", NATURE_READ_ONLY_VIEW },
    { "java/util/Collections", " synchronized* ", NATURE_SYNCHRONIZED },
    { "java/util/Collections", " newSetFromMap checked* asLifoQueue ", NATURE_VIEW },
    { "java/util/Arrays", " asList ", NATURE_VIEW },
    { "java/util/Objects", " requireNonNull ", NATURE_VIEW },
    { "java/util/Map", " keySet values entrySet ", NATURE_VIEW },
    { "java/util/List", " subList ", NATURE_VIEW },
    { "java/util/Comparator", " naturalOrder reverseOrder ", NATURE_IMMUTABLE },
    { "java/lang/String", " CASE_INSENSITIVE_ORDER ", NATURE_IMMUTABLE },
    /* A stream's collect returns what its collector makes. */
    { "java/util/stream/Collectors", " toUnmodifiable* ", NATURE_UNMODIFIABLE },
    { "java/util/stream/Collectors", " toConcurrentMap groupingByConcurrent ", NATURE_CONCURRENT },
    { "java/util/stream/Collectors", " toList toSet toMap ", NATURE_COLLECTION },
    { "com/google/common/collect/Lists", " newArrayList* newLinkedList ", NATURE_COLLECTION },
    { "com/google/common/collect/Sets", " newConcurrentHashSet ", NATURE_CONCURRENT },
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

enum jvm_nature jvm_library_class(const char *name)
{
    for (const struct row *row = classes; row < classes + G_N_ELEMENTS(classes); row++)
        if (g_str_has_prefix(name, row->scope) && is_among(name + strlen(row->scope), row->words))
            return row->nature;
    return NATURE_UNKNOWN;
}

enum jvm_nature jvm_library_member(const struct class_constant *member)
{
    for (const struct row *row = members; row < members + G_N_ELEMENTS(members); row++)
        if (g_str_equal(member->owner, row->scope) && is_among(member->name, row->words))
            return row->nature;
    return NATURE_UNKNOWN;
}

int jvm_library_changed_operand(const struct class_constant *method, bool is_static)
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
    else if (g_str_has_prefix(owner, "java/text/")) /* They keep their work in fields. */
        changes_first = is_among(name, " format parse* set* apply* ");
    else if (is_among(owner, " java/util/* java/nio/* java/security/* java/lang/StringB* "))
        changes_first = is_among(name, " add* put* remove* retainAll clear compute* merge replace* "
                                       "set* sort offer* poll* push pop append insert delete* "
                                       "update digest reset flip load ");
    return changes_first ? 0 : -1;
}
