#include "statics/native/known_functions.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

enum { FIRST = 1, SECOND = 2, THIRD = 4, FOURTH = 8, LATER = 0x30 };
enum { MUTEX = sizeof(pthread_mutex_t), RWLOCK = sizeof(pthread_rwlock_t) };

static const struct library_function functions[] = {
    { "strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strspn strcspn strdup strndup "
      "memcmp bcmp atoi atol atoll atof puts fputs fwrite write pwrite send printf fprintf dprintf "
      "vprintf vfprintf perror syslog fopen open openat opendir access mkdir unlink chdir dlopen "
      "system popen execv execve execvp getenv cxa_atexit cxa_thread_atexit",
      .written = 0 },
    { "strchr strrchr strchrnul strstr strpbrk memchr memrchr", .returns_first = true },
    { "memcpy memmove mempcpy memset strcpy strncpy stpcpy stpncpy strcat strncat wcscpy wmemcpy "
      "fgets getcwd",
      FIRST, .returns_first = true },
    { "sprintf snprintf vsprintf vsnprintf swprintf asprintf vasprintf strlcpy strlcat strftime "
      "bzero explicit_bzero fread qsort time gettimeofday gethostname pipe pipe2 mkstemp mkdtemp "
      "posix_memalign sigemptyset sigfillset sigaddset sigdelset rand_r regcomp setjmp _setjmp "
      "sigsetjmp pthread_key_create tss_create",
      .written = FIRST },
    { "read pread recv readlink realpath clock_gettime stat fstat lstat localtime_r gmtime_r "
      "ctime_r asctime_r strtol strtoul strtoll strtoull strtod tcgetattr getrlimit",
      .written = SECOND },
    { "sigaction sigprocmask pthread_sigmask", .written = THIRD },
    { "getline getdelim", .written = FIRST | SECOND },
    { "strtok_r", .written = FIRST | THIRD },
    { "scanf", .written = SECOND | THIRD | FOURTH | LATER },
    { "sscanf fscanf", .written = THIRD | FOURTH | LATER },

    { "pthread_mutex_lock mtx_lock", .duty = DUTY_ACQUIRE, .lock_bytes = MUTEX },
    { "pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock mtx_trylock "
      "mtx_timedlock",
      .duty = DUTY_ACQUIRE, .may_fail = true, .lock_bytes = MUTEX },
    { "pthread_mutex_unlock mtx_unlock", .duty = DUTY_RELEASE, .lock_bytes = MUTEX },
    { "pthread_mutex_init pthread_mutex_destroy mtx_init mtx_destroy", .lock_bytes = MUTEX },
    { "pthread_rwlock_wrlock", .duty = DUTY_ACQUIRE, .lock_bytes = RWLOCK },
    { "pthread_rwlock_trywrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock",
      .duty = DUTY_ACQUIRE, .may_fail = true, .lock_bytes = RWLOCK },
    { "pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock "
      "pthread_rwlock_clockrdlock",
      .duty = DUTY_SHARE, .lock_bytes = RWLOCK },
    { "pthread_rwlock_unlock", .duty = DUTY_RELEASE, .lock_bytes = RWLOCK },
    { "pthread_rwlock_init pthread_rwlock_destroy", .lock_bytes = RWLOCK },
    { "pthread_spin_lock", .duty = DUTY_ACQUIRE, .lock_bytes = sizeof(pthread_spinlock_t) },
    { "pthread_spin_trylock", .duty = DUTY_ACQUIRE, .may_fail = true,
      .lock_bytes = sizeof(pthread_spinlock_t) },
    { "pthread_spin_unlock", .duty = DUTY_RELEASE, .lock_bytes = sizeof(pthread_spinlock_t) },
    { "sem_wait", .duty = DUTY_ACQUIRE, .lock_bytes = sizeof(sem_t) },
    { "sem_trywait sem_timedwait", .duty = DUTY_ACQUIRE, .may_fail = true,
      .lock_bytes = sizeof(sem_t) },
    { "sem_post", .duty = DUTY_RELEASE, .lock_bytes = sizeof(sem_t) },
    { "pthread_cond_init pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait "
      "pthread_cond_signal pthread_cond_broadcast cnd_wait cnd_timedwait cnd_signal cnd_broadcast",
      .lock_bytes = sizeof(pthread_cond_t) },
    { "pthread_barrier_init pthread_barrier_wait", .lock_bytes = sizeof(pthread_barrier_t) },
    { "GOMP_critical_start GOMP_critical_name_start GOMP_atomic_start GOMP_ordered_start "
      "kmpc_critical kmpc_critical_with_hint kmpc_ordered omp_set_lock omp_set_lock_ "
      "omp_set_nest_lock_ omp_set_nest_lock flockfile g_rw_lock_writer_lock PyThread_acquire_lock "
      "lock",
      .duty = DUTY_ACQUIRE },
    { "GOMP_critical_end GOMP_critical_name_end GOMP_atomic_end GOMP_ordered_end "
      "kmpc_end_critical kmpc_end_ordered omp_unset_lock omp_unset_lock_ omp_unset_nest_lock_ "
      "omp_unset_nest_lock funlockfile g_rw_lock_writer_unlock PyThread_release_lock unlock",
      .duty = DUTY_RELEASE },
    { "omp_test_lock omp_test_nest_lock", .duty = DUTY_ACQUIRE, .may_fail = true },
    { "omp_get_thread_num omp_get_thread_num_", .duty = DUTY_OMP_THREAD_NUMBER },
    { "kmpc_master", .duty = DUTY_OMP_MASTER },
    { "kmpc_masked", .duty = DUTY_OMP_MASKED },
    { "GOMP_single_start kmpc_single", .duty = DUTY_OMP_SINGLE },
    { "GOMP_single_copy_start", .duty = DUTY_OMP_SINGLE_COPY },
    { "kmpc_reduce kmpc_reduce_nowait", .duty = DUTY_OMP_REDUCE },
    { "GOMP_barrier GOMP_barrier_cancel GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end "
      "GOMP_sections_end_cancel kmpc_barrier kmpc_cancel_barrier kmpc_copyprivate",
      .duty = DUTY_OMP_BARRIER },
    { "pthread_once call_once", .duty = DUTY_CALL_ONCE, .lock_bytes = sizeof(pthread_once_t) },
    { "uv_once CRYPTO_THREAD_run_once _ZL14__gthread_oncePiPFvvE", .duty = DUTY_CALL_ONCE },
    { "cxa_guard_acquire g_once_init_enter", .duty = DUTY_BEGIN_ONCE },
    { "cxa_guard_release cxa_guard_abort g_once_init_leave", .duty = DUTY_END_ONCE },
    { "tls_get_addr", .duty = DUTY_FIND_TLS },
    { "abort exit _exit _Exit quick_exit pthread_exit err errx longjmp _longjmp siglongjmp "
      "assert_fail stack_chk_fail cxa_throw cxa_rethrow _Unwind_Resume _ZSt9terminatev",
      .duty = DUTY_NO_RETURN },

    { "strtok", FIRST, .state = "its place in the string; use strtok_r" },
    { "localtime gmtime", .state = "its result; use localtime_r or gmtime_r" },
    { "asctime ctime", .state = "its result; use strftime" },
    { "rand srand random srandom initstate setstate",
      .state = "one sequence for all threads; use random_r" },
    { "drand48 lrand48 mrand48 srand48 seed48 lcong48", .state = "its sequence; use drand48_r" },
    { "getpwnam getpwuid getpwent getgrnam getgrgid getgrent getspnam getlogin getservbyname "
      "getservbyport getprotobyname getprotobynumber getmntent getdate ttyname ptsname crypt ecvt "
      "fcvt ether_ntoa ether_aton getutent fgetpwent fgetgrent getspent getservent getprotoent "
      "gethostent getnetent getnetbyname getnetbyaddr",
      .state = "its result; use the version that ends in _r" },
    { "gethostbyname gethostbyname2 gethostbyaddr", .state = "its result; use getaddrinfo" },
    { "tmpnam", FIRST, .state = "its result, if given no buffer; use mkstemp" },
    { "l64a getpass", .state = "its result" },
    { "hcreate hsearch hdestroy", .state = "its one table; use hsearch_r" },
    { "getopt getopt_long getopt_long_only posix_getopt", .state = "its place in the arguments" },
    { "setenv putenv unsetenv clearenv",
      .state = "the environment, which getenv reads without a lock" },
    { "setlocale", .state = "the locale of all threads; use uselocale" },
    { "localeconv", .state = "its result; use nl_langinfo_l" },
    { "mblen mbtowc wctomb", FIRST, .state = "its shift state; use mbrtowc and its kin" },
    { "lgamma lgammaf lgammal", .state = "the sign, in signgam; use lgamma_r" },
    { "umask", .state = "one mask for all threads" },
};

static const struct library_function acquires = { .duty = DUTY_ACQUIRE },
                                     tries = { .duty = DUTY_ACQUIRE, .may_fail = true },
                                     shares = { .duty = DUTY_SHARE },
                                     releases = { .duty = DUTY_RELEASE },
                                     throws = { .duty = DUTY_NO_RETURN },
                                     forks = { .duty = DUTY_OMP_FORK },
                                     changes_container = { .written = FIRST },
                                     changes_stream = { .written = FIRST, .returns_first = true },
                                     reads_string = { .written = 0 },
                                     changes_tree = { .written = FOURTH },
                                     prunes_tree = { .written = SECOND };

/* Families of names, by how they begin and end, and the parts of C++ containers that are not
 * compiled into their users. The first that fits counts. */
static const struct family {
    const char *start, *endings;
    const struct library_function *function;
} families[] = {
    { "", "mutex_lock mutex_enter spin_lock spinlock_lock _wrlock", &acquires },
    { "", "mutex_trylock", &tries },
    { "", "mutex_unlock mutex_leave spin_unlock spinlock_unlock _wrunlock", &releases },
    { "GOMP_parallel", "", &forks },
    { "__kmpc_fork_call", "", &forks },
    { "_ZN", "4lockEv 4LockEv", &acquires },
    { "_ZN", "8try_lockEv", &tries },
    { "_ZN", "11lock_sharedEv", &shares },
    { "_ZN", "6unlockEv 6UnlockEv 13unlock_sharedEv", &releases },
    /* Taking several locks means giving some back and trying again, so these are no wrappers. */
    { "_ZSt4lockI", "", &acquires },
    { "_ZNSt8__detail11__lock_implI", "", &acquires },
    { "_ZNSt11scoped_lockI", "D1Ev D2Ev", &releases },
    { "_ZSt29_Rb_tree_insert_and_rebalance", "", &changes_tree },
    { "_ZSt28_Rb_tree_rebalance_for_erase", "", &prunes_tree },
    { "_ZNKSt7__cxx1112basic_string", "", &reads_string },
    { "_ZSt16__ostream_insert", "", &changes_stream },
    { "_ZStlsI", "", &changes_stream },
    { "_ZNSolsE", "", &changes_stream },
    { "_ZNSo9_M_insertI", "", &changes_stream },
    { "_ZNSo5writeE", "", &changes_stream },
};

static bool has_ending(const char *symbol, const char *endings)
{
    size_t length = strlen(symbol);
    for (size_t each = 0; *endings; endings += each + (endings[each] == ' ')) {
        each = strcspn(endings, " ");
        if (each <= length && memcmp(symbol + length - each, endings, each) == 0)
            return true;
    }
    return false;
}

static bool is_string_changer(const char *symbol)
{
    static const char string[] = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";
    static const char *const methods[] = { "aS",         "pL",           "C1",
                                           "C2",         "6assign",      "6append",
                                           "6insert",    "5erase",       "5clear",
                                           "7replace",   "6resize",      "7reserve",
                                           "9push_back", "8pop_back",    "4swap",
                                           "8_M_erase",  "9_M_assign",   "9_M_append",
                                           "9_M_mutate", "10_M_replace", "14_M_replace_aux" };
    if (!g_str_has_prefix(symbol, string))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_has_prefix(symbol + strlen(string), methods[i]))
            return true;
    return false;
}

/* Unoptimised, these pass their container's address on inside other objects, where it is lost. */
static bool is_map_changer(const char *symbol)
{
    static const char *const maps[] = { "_ZNSt3mapI", "_ZNSt3setI", "_ZNSt13unordered_mapI",
                                        "_ZNSt13unordered_setI" };
    static const char *const methods[] = { "EixE", "E6insert", "E7emplace", "E11try_emplace",
                                           "E5erase" };
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(methods) && g_str_has_prefix(symbol, maps[i]); j++)
            if (strstr(symbol, methods[j]))
                return true;
    return false;
}

static const struct library_function *find_in_families(const char *symbol)
{
    for (const struct family *each = families; each < families + G_N_ELEMENTS(families); each++)
        if (g_str_has_prefix(symbol, each->start) &&
            (!*each->endings || has_ending(symbol, each->endings)))
            return each->function;
    if (g_str_has_prefix(symbol, "_ZSt") && strstr(symbol, "__throw_"))
        return &throws;
    return is_string_changer(symbol) || is_map_changer(symbol) ? &changes_container : NULL;
}

char *library_plain_name(const char *symbol)
{
    if (g_str_has_prefix(symbol, "__"))
        symbol += g_str_has_prefix(symbol, "__isoc") && strlen(symbol) > strlen("__isoc99_")
                      ? strlen("__isoc99_")
                      : strlen("__");
    size_t length = strlen(symbol);
    return g_strndup(symbol, length - (g_str_has_suffix(symbol, "_chk") ? strlen("_chk")
                                       : g_str_has_suffix(symbol, "64") ? strlen("64")
                                                                        : 0));
}

static void *index_functions(G_GNUC_UNUSED void *data)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        g_autofree char **names = g_strsplit(functions[i].names, " ", -1);
        for (char **name = names; *name; name++)
            g_hash_table_insert(by_name, *name, (void *)&functions[i]);
    }
    return by_name;
}

const struct library_function *library_find(const char *symbol)
{
    static GOnce once = G_ONCE_INIT;
    g_autofree char *name = library_plain_name(symbol);
    const struct library_function *function =
        g_hash_table_lookup(g_once(&once, index_functions, NULL), name);
    return function ? function : find_in_families(symbol);
}
