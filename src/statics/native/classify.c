#include "statics/native/classify.h"

#include "base/name.h"

#define MATCHES(globs, name) matches(globs, G_N_ELEMENTS(globs), name)

static bool matches(const char *const *globs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if ((globs[i][0] == '*' || globs[i][0] == name[0]) && name_matches(globs[i], name))
            return true;
    return false;
}

static const char *const locks[] = {
    "pthread_mutex_t",
    "pthread_rwlock_t",
    "pthread_spinlock_t",
    "pthread_cond_t",
    "pthread_once_t",
    "pthread_barrier_t",
    "sem_t",
    "mtx_t",
    "cnd_t",
    "once_flag",
    "omp_lock_t",
    "omp_nest_lock_t",
    "mutex",
    "recursive_mutex",
    "timed_mutex",
    "recursive_timed_mutex",
    "shared_mutex",
    "shared_timed_mutex",
    "condition_variable",
    "condition_variable_any",
    "counting_semaphore<*",
    "latch",
    "barrier<*",
    "Mutex",
    "GMutex",
    "GRecMutex",
    "GRWLock",
    "GCond",
    "QMutex",
};

static const char *const atomics[] = { "atomic<*",     "atomic_flag",   "atomic_bool",
                                       "atomic_*char", "atomic_*short", "atomic_*int",
                                       "atomic_*long", "atomic_size_t", "atomic_*int*_t",
                                       "Atomic<*",     "AtomicBool",    "AtomicUsize",
                                       "AtomicU??",    "AtomicI??",     "AtomicPtr<*" };
static const char *const owners[] = { "unique_ptr<*", "shared_ptr<*" };
static const char *const owners_of_constants[] = { "*_ptr<const *", "*_ptr<* const*" };

static bool points_to_mutable(const struct die_type *type)
{
    for (const char *const *name = type->names; *name; name++)
        if (MATCHES(owners, *name))
            return !MATCHES(owners_of_constants, *name);
    return type->points_to_mutable;
}

enum audit_class classify_variable(const struct linkage *linkage,
                                   const struct static_variable *variable)
{
    const struct die_type *type = &variable->type;
    if (variable->addr >= LINKAGE_TLS_ADDR)
        return AUDIT_THREAD_LOCAL;
    /* A const object that has a constructor lies in a writable section, so the type counts too. */
    if (type->is_const || linkage_role_at(linkage, variable->addr) != SECTION_WRITABLE)
        return points_to_mutable(type) ? AUDIT_REFERENCE : AUDIT_CONSTANT;
    for (const char *const *name = type->names; *name; name++) {
        if (MATCHES(locks, *name))
            return AUDIT_LOCK;
        if (MATCHES(atomics, *name))
            return AUDIT_ATOMIC;
    }
    return type->is_atomic ? AUDIT_ATOMIC : AUDIT_MUTABLE;
}

bool classify_is_from_toolchain(const struct static_variable *variable, enum audit_class class)
{
    static const char *const symbols[] = {
        /* Guards, virtual tables, type information and exceptions. */
        "_ZGV*",
        "_ZTV*",
        "_ZTT*",
        "_ZTC*",
        "_ZTI*",
        "_ZTS*",
        "__tls_guard*",
        "DW.ref.*",
        "GCC_except_table*",
        "_ZStL8__ioinit*",
        /* Literals, and tables that stand for code. */
        ".L*",
        ".str*",
        "__func__.*",
        "__FUNCTION__.*",
        "__PRETTY_FUNCTION__.*",
        "_ZZ*8__func__*",
        "_ZZ*12__FUNCTION__*",
        "_ZZ*19__PRETTY_FUNCTION__*",
        "CSWTCH.*",
        "C.*.*",
        "A.*.*",
        "._*",
        "switch.table.*",
        "__const.*",
        "options.*.*",
        "jumptable.*",
        /* From the linker, and from the C library's start-up files. */
        "_IO_stdin_used",
        "__abi_tag",
        "__dso_handle",
        "__TMC_END__",
        "__FRAME_END__",
        "_DYNAMIC",
        "_GLOBAL_OFFSET_TABLE_",
        "_TLS_MODULE_BASE_",
        "__data_start",
        "data_start",
        /* Instrumentation, OpenMP, CUDA and tare.h. */
        "__gcov*",
        "__llvm_*",
        "__profc_*",
        "__profd_*",
        "__asan_*",
        "__odr_asan*",
        "__sancov_*",
        ".gomp_critical_user_*",
        "__cudaFatCubinHandle",
        "__fatDeviceText",
        "fatbinData",
        "tare_hooks_v?",
        "tare_semaphore_*",
    };
    /* What the C++ library's headers define, such as std::piecewise_construct. */
    static const char *const standard[] = { "_ZSt*",    "_ZNSt*",         "_ZZNSt*",
                                            "_ZZNKSt*", "_ZN9__gnu_cxx*", "_ZN6__pstl*" };
    return variable->is_from_crt || MATCHES(symbols, variable->symbol) ||
           (class == AUDIT_CONSTANT && MATCHES(standard, variable->symbol));
}
