/* The runtime's ways in: its constructor, and the table of what it takes over. */
#include "runtime/collectors.h"
#include "runtime/conversation.h"
#include "runtime/hooks.h"
#include "runtime/modules.h"
#include "runtime/process.h"
#include "runtime/runtime.h"
#include "runtime/sandbox.h"
#include "runtime/signals.h"
#include "runtime/threads.h"

#include <elf.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The loader calls this for debuggers, under its lock and before any new code has run. */
static void on_loader_change(void)
{
    static bool has_missed_one;
    if (!modules_are_settled())
        return;
    struct hello hello = { .kind = HELLO_MODULES, .is_late = has_missed_one };
    has_missed_one = !runtime_is_home() || !conversation_hold(&hello);
    if (has_missed_one)
        runtime_report(TROUBLE_LOST_MODULE);
}

static int on_prctl(int option, long a, long b, long c, long d)
{
    if (option == PR_SET_SECCOMP && (a == SECCOMP_MODE_STRICT || b))
        sandbox_expect(a == SECCOMP_MODE_STRICT ? NULL : (void *)b);
    return ORIGINAL(HOOK_PRCTL, prctl)(option, a, b, c, d);
}

static bool starts_process(long number, long a, long b)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    if (number == SYS_clone)
        return process_clone_is_fork((unsigned long)a) && !b;
    const struct clone_args *arguments = (void *)a;
    return number == SYS_clone3 && arguments && b >= CLONE_ARGS_SIZE_VER0 &&
           process_clone_is_fork(arguments->flags) && !arguments->stack;
}

static long on_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (starts_process(number, a, b))
        return process_fork_by(number, a, b, c, d, e);
    if (number == SYS_execve)
        return process_on_execve((void *)a, (void *)b, (void *)c);
    if (number == SYS_execveat)
        return process_on_execveat((int)a, (void *)b, (void *)c, (void *)d, (int)e);
    if (number == SYS_sigaltstack)
        return signals_on_sigaltstack((void *)a, (void *)b);
    if (number == SYS_rt_sigaction && signals_divert((int)a, (void *)b, (void *)c))
        return 0;
    /* libseccomp tries both modes with senseless arguments, to learn what the kernel has. */
    if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_STRICT && !(int)b)
        sandbox_expect(NULL);
    if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_FILTER && c)
        sandbox_expect((void *)c);
    return ORIGINAL(HOOK_SYSCALL, syscall)(number, a, b, c, d, e, f);
}

static const void *const handlers[HOOK_COUNT] = {
    [HOOK_LOADER] = on_loader_change,
    [HOOK_PTHREAD_CREATE] = threads_on_create,
    [HOOK_FORK] = process_on_fork,
    [HOOK_CLONE] = process_on_clone,
    [HOOK_EXECVE] = process_on_execve,
    [HOOK_EXECVEAT] = process_on_execveat,
    [HOOK_FEXECVE] = process_on_fexecve,
    [HOOK_EXIT] = process_on_exit,
    [HOOK_SIGACTION] = signals_on_sigaction,
    [HOOK_SIGALTSTACK] = signals_on_sigaltstack,
    [HOOK_PRCTL] = on_prctl,
    [HOOK_SYSCALL] = on_syscall,
    [HOOK_GETENV] = collectors_on_getenv,
};

static uint64_t auxiliary_value(char **env, uint64_t type)
{
    while (*env)
        env++;
    for (const Elf64_auxv_t *entry = (void *)(env + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}

/* Runs before every other constructor, libc's included, because of -z initfirst. */
__attribute__((constructor)) static void start(int argc, char **argv, char **env)
{
    if (argc < 1 || env != argv + argc + 1 || !preload_take(&runtime.preload, env))
        return;
    /* Where the loader itself was the command, the kernel does not know the program. */
    modules_init(auxiliary_value(env, AT_BASE) ? "/proc/self/exe" : argv[0]);
    runtime.hardware = auxiliary_value(env, AT_HWCAP);
    threads_set_main_stack((uint64_t)argv);

    struct hello hello = { .kind = HELLO_START,
                           .vdso_addr = auxiliary_value(env, AT_SYSINFO_EHDR) };
    memcpy(hello.handlers, handlers, sizeof handlers);
    conversation_name(&hello, (const char *)auxiliary_value(env, AT_EXECFN));
    if (conversation_hold(&hello))
        threads_watch_for_ends();
}
