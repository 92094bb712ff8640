#include "statics/native/known_functions.h"

#include <glib.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

/* Bits for `written`. LATER stands for the fifth and sixth arguments. */
enum { FIRST = 1, SECOND = 2, THIRD = 4, FOURTH = 8, LATER = 0x30 };
enum { MUTEX = sizeof(pthread_mutex_t), RWLOCK = sizeof(pthread_rwlock_t) };

static const struct known_function functions[] = {
    { .names = "strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strspn strcspn strdup "
               "strndup "
               "memcmp bcmp atoi atol atoll atof puts fputs fwrite write pwrite send printf "
               "fprintf dprintf "
               "vprintf vfprintf perror syslog fopen open openat opendir access mkdir unlink chdir "
               "dlopen "
               "system popen execv execve execvp getenv cxa_atexit cxa_thread_atexit",
      .written = 0 },
    { .names = "strchr strrchr strchrnul strstr strpbrk memchr memrchr", .returns_first = true },
    { .names = "memcpy memmove mempcpy memset strcpy strncpy stpcpy stpncpy strcat strncat wcscpy "
               "wmemcpy "
               "fgets getcwd",
      .written = FIRST,
      .returns_first = true },
    { .names =
          "sprintf snprintf vsprintf vsnprintf swprintf asprintf vasprintf strlcpy strlcat "
          "strftime "
          "bzero explicit_bzero fread qsort time gettimeofday gethostname pipe pipe2 mkstemp "
          "mkdtemp "
          "posix_memalign sigemptyset sigfillset sigaddset sigdelset rand_r regcomp setjmp _setjmp "
          "sigsetjmp pthread_key_create tss_create",
      .written = FIRST },
    { .names =
          "read pread recv readlink realpath clock_gettime stat fstat lstat localtime_r gmtime_r "
          "ctime_r asctime_r strtol strtoul strtoll strtoull strtod tcgetattr getrlimit",
      .written = SECOND },
    { .names = "sigaction sigprocmask pthread_sigmask", .written = THIRD },
    { .names = "getline getdelim", .written = FIRST | SECOND },
    { .names = "strtok_r", .written = FIRST | THIRD },
    { .names = "scanf", .written = SECOND | THIRD | FOURTH | LATER },
    { .names = "sscanf fscanf", .written = THIRD | FOURTH | LATER },

    { .names = "pthread_mutex_lock mtx_lock", .effect = EFFECT_ACQUIRE, .lock_bytes = MUTEX },
    { .names = "pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock mtx_trylock "
               "mtx_timedlock",
      .effect = EFFECT_ACQUIRE,
      .may_fail = true,
      .lock_bytes = MUTEX },
    { .names = "pthread_mutex_unlock mtx_unlock", .effect = EFFECT_RELEASE, .lock_bytes = MUTEX },
    { .names = "pthread_mutex_init pthread_mutex_destroy mtx_init mtx_destroy",
      .lock_bytes = MUTEX },
    { .names = "pthread_rwlock_wrlock", .effect = EFFECT_ACQUIRE, .lock_bytes = RWLOCK },
    { .names = "pthread_rwlock_trywrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock",
      .effect = EFFECT_ACQUIRE,
      .may_fail = true,
      .lock_bytes = RWLOCK },
    { .names = "pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock "
               "pthread_rwlock_clockrdlock",
      .effect = EFFECT_SHARE,
      .lock_bytes = RWLOCK },
    { .names = "pthread_rwlock_unlock", .effect = EFFECT_RELEASE, .lock_bytes = RWLOCK },
    { .names = "pthread_rwlock_init pthread_rwlock_destroy", .lock_bytes = RWLOCK },
    { .names = "pthread_spin_lock",
      .effect = EFFECT_ACQUIRE,
      .lock_bytes = sizeof(pthread_spinlock_t) },
    { .names = "pthread_spin_trylock",
      .effect = EFFECT_ACQUIRE,
      .may_fail = true,
      .lock_bytes = sizeof(pthread_spinlock_t) },
    { .names = "pthread_spin_unlock",
      .effect = EFFECT_RELEASE,
      .lock_bytes = sizeof(pthread_spinlock_t) },
    { .names = "sem_wait", .effect = EFFECT_ACQUIRE, .lock_bytes = sizeof(sem_t) },
    { .names = "sem_trywait sem_timedwait",
      .effect = EFFECT_ACQUIRE,
      .may_fail = true,
      .lock_bytes = sizeof(sem_t) },
    { .names = "sem_post", .effect = EFFECT_RELEASE, .lock_bytes = sizeof(sem_t) },
    { .names = "pthread_cond_init pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait "
               "pthread_cond_signal pthread_cond_broadcast cnd_wait cnd_timedwait cnd_signal "
               "cnd_broadcast",
      .lock_bytes = sizeof(pthread_cond_t) },
    { .names = "pthread_barrier_init pthread_barrier_wait",
      .lock_bytes = sizeof(pthread_barrier_t) },
    { .names = "GOMP_critical_start GOMP_critical_name_start GOMP_atomic_start GOMP_ordered_start "
               "kmpc_critical kmpc_critical_with_hint kmpc_ordered omp_set_lock omp_set_lock_ "
               "omp_set_nest_lock_ omp_set_nest_lock flockfile g_rw_lock_writer_lock "
               "PyThread_acquire_lock "
               "lock",
      .effect = EFFECT_ACQUIRE },
    { .names =
          "GOMP_critical_end GOMP_critical_name_end GOMP_atomic_end GOMP_ordered_end "
          "kmpc_end_critical kmpc_end_ordered omp_unset_lock omp_unset_lock_ omp_unset_nest_lock_ "
          "omp_unset_nest_lock funlockfile g_rw_lock_writer_unlock PyThread_release_lock unlock",
      .effect = EFFECT_RELEASE },
    { .names = "omp_test_lock omp_test_nest_lock", .effect = EFFECT_ACQUIRE, .may_fail = true },
    { .names = "omp_get_thread_num omp_get_thread_num_", .effect = EFFECT_OMP_THREAD_NUMBER },
    { .names = "kmpc_master", .effect = EFFECT_OMP_MASTER },
    { .names = "kmpc_masked", .effect = EFFECT_OMP_MASKED },
    { .names = "GOMP_single_start kmpc_single", .effect = EFFECT_OMP_SINGLE },
    { .names = "GOMP_single_copy_start", .effect = EFFECT_OMP_SINGLE_COPY },
    { .names = "kmpc_reduce kmpc_reduce_nowait", .effect = EFFECT_OMP_REDUCE },
    { .names =
          "GOMP_barrier GOMP_barrier_cancel GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end "
          "GOMP_sections_end_cancel kmpc_barrier kmpc_cancel_barrier kmpc_copyprivate",
      .effect = EFFECT_OMP_BARRIER },
    { .names = "pthread_once call_once",
      .effect = EFFECT_CALL_ONCE,
      .lock_bytes = sizeof(pthread_once_t) },
    { .names = "uv_once CRYPTO_THREAD_run_once _ZL14__gthread_oncePiPFvvE",
      .effect = EFFECT_CALL_ONCE },
    { .names = "cxa_guard_acquire g_once_init_enter", .effect = EFFECT_BEGIN_ONCE },
    { .names = "cxa_guard_release cxa_guard_abort g_once_init_leave", .effect = EFFECT_END_ONCE },
    { .names = "tls_get_addr", .effect = EFFECT_FIND_TLS },
    { .names =
          "abort exit _exit _Exit quick_exit pthread_exit err errx longjmp _longjmp siglongjmp "
          "assert_fail stack_chk_fail cxa_throw cxa_rethrow _Unwind_Resume _ZSt9terminatev",
      .effect = EFFECT_NO_RETURN },

    { .names = "strtok", .written = FIRST, .state = "its place in the string; use strtok_r" },
    { .names = "localtime gmtime", .state = "its result; use localtime_r or gmtime_r" },
    { .names = "asctime ctime", .state = "its result; use strftime" },
    { .names = "rand srand random srandom initstate setstate",
      .state = "one sequence for all threads; use random_r" },
    { .names = "drand48 lrand48 mrand48 srand48 seed48 lcong48",
      .state = "its sequence; use drand48_r" },
    { .names =
          "getpwnam getpwuid getpwent getgrnam getgrgid getgrent getspnam getlogin getservbyname "
          "getservbyport getprotobyname getprotobynumber getmntent getdate ttyname ptsname crypt "
          "ecvt "
          "fcvt ether_ntoa ether_aton getutent fgetpwent fgetgrent getspent getservent getprotoent "
          "gethostent getnetent getnetbyname getnetbyaddr",
      .state = "its result; use the version that ends in _r" },
    { .names = "gethostbyname gethostbyname2 gethostbyaddr",
      .state = "its result; use getaddrinfo" },
    { .names = "tmpnam", .written = FIRST, .state = "its result, if given no buffer; use mkstemp" },
    { .names = "l64a getpass", .state = "its result" },
    { .names = "hcreate hsearch hdestroy", .state = "its one table; use hsearch_r" },
    { .names = "getopt getopt_long getopt_long_only posix_getopt",
      .state = "its place in the arguments" },
    { .names = "setenv putenv unsetenv clearenv",
      .state = "the environment, which getenv reads without a lock" },
    { .names = "setlocale", .state = "the locale of all threads; use uselocale" },
    { .names = "localeconv", .state = "its result; use nl_langinfo_l" },
    { .names = "mblen mbtowc wctomb",
      .written = FIRST,
      .state = "its shift state; use mbrtowc and its kin" },
    { .names = "lgamma lgammaf lgammal", .state = "the sign, in signgam; use lgamma_r" },
    { .names = "umask", .state = "one mask for all threads" },
};

static const struct known_function acquires = { .effect = EFFECT_ACQUIRE },
                                   tries = { .effect = EFFECT_ACQUIRE, .may_fail = true },
                                   shares = { .effect = EFFECT_SHARE },
                                   releases = { .effect = EFFECT_RELEASE },
                                   throws = { .effect = EFFECT_NO_RETURN },
                                   forks = { .effect = EFFECT_OMP_FORK },
                                   changes_container = { .written = FIRST },
                                   changes_stream = { .written = FIRST, .returns_first = true },
                                   reads_string = { .written = 0 },
                                   changes_tree = { .written = FOURTH },
                                   prunes_tree = { .written = SECOND };

/* Functions that are recognised by how their names begin and end: other libraries' locks, and the
 * parts of the C++ library that are not compiled into their users. `suffixes` is a list separated
 * by spaces. The first row that matches counts. */
static const struct family {
    const char *prefix, *suffixes;
    const struct known_function *function;
} families[] = {
    { .suffixes = "mutex_lock mutex_enter spin_lock spinlock_lock _wrlock", .function = &acquires },
    { .suffixes = "mutex_trylock", .function = &tries },
    { .suffixes = "mutex_unlock mutex_leave spin_unlock spinlock_unlock _wrunlock",
      .function = &releases },
    { .prefix = "GOMP_parallel", .function = &forks },
    { .prefix = "__kmpc_fork_call", .function = &forks },
    { .prefix = "_ZN", .suffixes = "4lockEv 4LockEv", .function = &acquires },
    { .prefix = "_ZN", .suffixes = "8try_lockEv", .function = &tries },
    { .prefix = "_ZN", .suffixes = "11lock_sharedEv", .function = &shares },
    { .prefix = "_ZN", .suffixes = "6unlockEv 6UnlockEv 13unlock_sharedEv", .function = &releases },
    /* These take several locks by releasing some and trying again, so their code does not look like
       a lock's wrapper. */
    { .prefix = "_ZSt4lockI", .function = &acquires },
    { .prefix = "_ZNSt8__detail11__lock_implI", .function = &acquires },
    { .prefix = "_ZNSt11scoped_lockI", .suffixes = "D1Ev D2Ev", .function = &releases },
    { .prefix = "_ZSt29_Rb_tree_insert_and_rebalance", .function = &changes_tree },
    { .prefix = "_ZSt28_Rb_tree_rebalance_for_erase", .function = &prunes_tree },
    { .prefix = "_ZNKSt7__cxx1112basic_string", .function = &reads_string },
    { .prefix = "_ZSt16__ostream_insert", .function = &changes_stream },
    { .prefix = "_ZStlsI", .function = &changes_stream },
    { .prefix = "_ZNSolsE", .function = &changes_stream },
    { .prefix = "_ZNSo9_M_insertI", .function = &changes_stream },
    { .prefix = "_ZNSo5writeE", .function = &changes_stream },
};

static bool has_any_suffix(const char *symbol, const char *suffixes)
{
    size_t length = strlen(symbol);
    for (size_t each = 0; *suffixes; suffixes += each + (suffixes[each] == ' ')) {
        each = strcspn(suffixes, " ");
        if (each <= length && memcmp(symbol + length - each, suffixes, each) == 0)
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

/* Without optimisation, these methods pass the container's address on inside other objects, where
 * we would lose it. So we recognise them by name. */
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

static const struct known_function *find_in_families(const char *symbol)
{
    for (const struct family *each = families; each < families + G_N_ELEMENTS(families); each++)
        if ((!each->prefix || g_str_has_prefix(symbol, each->prefix)) &&
            (!each->suffixes || has_any_suffix(symbol, each->suffixes)))
            return each->function;
    if (g_str_has_prefix(symbol, "_ZSt") && strstr(symbol, "__throw_"))
        return &throws;
    return is_string_changer(symbol) || is_map_changer(symbol) ? &changes_container : NULL;
}

char *known_function_name(const char *symbol)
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

const struct known_function *known_function_find(const char *symbol)
{
    static GOnce once = G_ONCE_INIT;
    g_autofree char *name = known_function_name(symbol);
    const struct known_function *function =
        g_hash_table_lookup(g_once(&once, index_functions, NULL), name);
    return function ? function : find_in_families(symbol);
}
