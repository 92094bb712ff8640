/* hooks: the one list of the glibc functions that the runtime takes over or calls. The recorder
 * finds them by symbol, and the runtime supplies the handlers. */
#pragma once

#ifdef __x86_64__
#define MACHINE_HOOKS(WRAPPER) WRAPPER(ARCH_PRCTL, "arch_prctl", SYS_arch_prctl)
#else
#define MACHINE_HOOKS(WRAPPER)
#endif

/* FUNCTION(name, symbol, handler) has a handler of its own. WRAPPER(name, symbol, number) only
 * makes that system call, with the same arguments, so runtime/syscalls.c handles it. */
#define HOOKS(FUNCTION, WRAPPER)                                                                   \
    FUNCTION(LOADER, "_dl_debug_state", on_loader_change)                                          \
    FUNCTION(PTHREAD_CREATE, "pthread_create", threads_on_create)                                  \
    FUNCTION(FORK, "_Fork", process_on_fork)                                                       \
    FUNCTION(CLONE, "clone", process_on_clone)                                                     \
    FUNCTION(FEXECVE, "fexecve", on_fexecve)                                                       \
    FUNCTION(EXIT, "_exit", process_on_exit)                                                       \
    FUNCTION(SIGACTION, "__libc_sigaction", signals_on_sigaction)                                  \
    FUNCTION(SIGALTSTACK, "sigaltstack", signals_on_sigaltstack)                                   \
    FUNCTION(SYSCALL, "syscall", on_syscall)                                                       \
    FUNCTION(GETENV, "getenv", gpu_loader_on_getenv)                                               \
    FUNCTION(OPEN, "open", on_open)                                                                \
    WRAPPER(OPENAT, "openat", SYS_openat)                                                          \
    WRAPPER(EXECVE, "execve", SYS_execve)                                                          \
    WRAPPER(EXECVEAT, "execveat", SYS_execveat)                                                    \
    WRAPPER(PRCTL, "prctl", SYS_prctl)                                                             \
    WRAPPER(MPROTECT, "mprotect", SYS_mprotect)                                                    \
    WRAPPER(PKEY_MPROTECT, "pkey_mprotect", SYS_pkey_mprotect)                                     \
    WRAPPER(MADVISE, "madvise", SYS_madvise)                                                       \
    WRAPPER(MMAP, "mmap", SYS_mmap)                                                                \
    WRAPPER(MUNMAP, "munmap", SYS_munmap)                                                          \
    WRAPPER(MREMAP, "mremap", SYS_mremap)                                                          \
    WRAPPER(MLOCKALL, "mlockall", SYS_mlockall)                                                    \
    MACHINE_HOOKS(WRAPPER)

/* CALLED(name, symbol) is only called. The last is called once, before anything is counted. */
#define CALLED_FUNCTIONS(CALLED)                                                                   \
    CALLED(KEY_CREATE, "pthread_key_create")                                                       \
    CALLED(SET_SPECIFIC, "pthread_setspecific")                                                    \
    CALLED(ERRNO_LOCATION, "__errno_location")

#define AS_HOOK(name, ...) HOOK_##name,
#define AS_CALLED(name, ...) LIBC_##name,
enum hook {
    HOOKS(AS_HOOK, AS_HOOK) CALLED_FUNCTIONS(AS_CALLED) LIBC_FUNCTION_COUNT,
    HOOK_COUNT = LIBC_KEY_CREATE,
    UNCOUNTED_FUNCTION_COUNT = LIBC_ERRNO_LOCATION, /* The runtime's calls would add to theirs. */
};
