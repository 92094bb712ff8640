/* hooks: the one list of the library functions that the runtime takes over or calls. The recorder
 * finds them by symbol, and the runtime supplies the handlers.
 *
 * A row may name any module, by a glob for its file name. Its hooks are installed when the module
 * is loaded. If a process loads a second copy, as dlmopen does, that one is left alone. */
#pragma once

#define LIBC_FILE "libc.so.6"
#define LOADER_FILE "ld-linux*"

#ifdef __x86_64__
#define MACHINE_HOOKS(WRAPPER) WRAPPER(ARCH_PRCTL, LIBC_FILE, "arch_prctl", SYS_arch_prctl)
#else
#define MACHINE_HOOKS(WRAPPER)
#endif

/* FUNCTION(name, module, symbol, handler) hooks a function with a handler of its own.
 * WRAPPER(name, module, symbol, number) hooks a function that only makes the system call `number`
 * with the same arguments. runtime/syscalls.c handles all of those. */
#define HOOKS(FUNCTION, WRAPPER)                                                                   \
    FUNCTION(LOADER, LOADER_FILE, "_dl_debug_state", on_loader_change)                             \
    FUNCTION(PTHREAD_CREATE, LIBC_FILE, "pthread_create", threads_on_create)                       \
    FUNCTION(FORK, LIBC_FILE, "_Fork", process_on_fork)                                            \
    FUNCTION(CLONE, LIBC_FILE, "clone", process_on_clone)                                          \
    FUNCTION(FEXECVE, LIBC_FILE, "fexecve", on_fexecve)                                            \
    FUNCTION(EXIT, LIBC_FILE, "_exit", process_on_exit)                                            \
    FUNCTION(SIGACTION, LIBC_FILE, "__libc_sigaction", signals_on_sigaction)                       \
    FUNCTION(SIGALTSTACK, LIBC_FILE, "sigaltstack", altstack_on_sigaltstack)                       \
    FUNCTION(SYSCALL, LIBC_FILE, "syscall", on_syscall)                                            \
    FUNCTION(GETENV, LIBC_FILE, "getenv", gpu_loader_on_getenv)                                    \
    FUNCTION(OPEN, LIBC_FILE, "open", on_open)                                                     \
    WRAPPER(OPENAT, LIBC_FILE, "openat", SYS_openat)                                               \
    WRAPPER(EXECVE, LIBC_FILE, "execve", SYS_execve)                                               \
    WRAPPER(EXECVEAT, LIBC_FILE, "execveat", SYS_execveat)                                         \
    WRAPPER(PRCTL, LIBC_FILE, "prctl", SYS_prctl)                                                  \
    WRAPPER(MPROTECT, LIBC_FILE, "mprotect", SYS_mprotect)                                         \
    WRAPPER(PKEY_MPROTECT, LIBC_FILE, "pkey_mprotect", SYS_pkey_mprotect)                          \
    WRAPPER(MADVISE, LIBC_FILE, "madvise", SYS_madvise)                                            \
    WRAPPER(MMAP, LIBC_FILE, "mmap", SYS_mmap)                                                     \
    WRAPPER(MUNMAP, LIBC_FILE, "munmap", SYS_munmap)                                               \
    WRAPPER(MREMAP, LIBC_FILE, "mremap", SYS_mremap)                                               \
    WRAPPER(MLOCKALL, LIBC_FILE, "mlockall", SYS_mlockall)                                         \
    MACHINE_HOOKS(WRAPPER)

/* CALLED(name, module, symbol) is a function that the runtime calls, but does not hook. The last
 * one is called only once, before counting starts. */
#define CALLED_FUNCTIONS(CALLED)                                                                   \
    CALLED(KEY_CREATE, LIBC_FILE, "pthread_key_create")                                            \
    CALLED(SET_SPECIFIC, LIBC_FILE, "pthread_setspecific")                                         \
    CALLED(ERRNO_LOCATION, LIBC_FILE, "__errno_location")

#define AS_HOOK(name, ...) HOOK_##name,
#define AS_CALLED(name, ...) LIBC_##name,
enum hook {
    HOOKS(AS_HOOK, AS_HOOK) CALLED_FUNCTIONS(AS_CALLED) LIBRARY_FUNCTION_COUNT,
    HOOK_COUNT = LIBC_KEY_CREATE,
    /* The functions before this one are not counted, since the runtime's own calls would add to
     * them. */
    UNCOUNTED_FUNCTION_COUNT = LIBC_ERRNO_LOCATION,
};
