#include "runtime/process.h"

#include "runtime/conversation.h"
#include "runtime/hooks.h"
#include "runtime/runtime.h"
#include "runtime/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* posix_spawn's child has about 32 KB of stack. A larger environment is built in a mapping, which
 * such a child leaves behind in its parent. */
enum { MAX_ENVIRONMENT_ON_STACK_BYTES = 12 << 10 };

struct exec {
    enum hook hook;
    int dir_fd;
    const char *path;
    char *const *argv;
    int flags;
};

static void announce_ending(enum process_ending ending, int exit_status)
{
    struct process_page *process = runtime.process;
    process->ending_slot = current_thread ? (int32_t)current_thread->slot.index : -1;
    process->exit_status = exit_status;
    process->ending = ending;
    runtime_await_accounts();
}

void process_on_exit(int status)
{
    if (runtime_is_home())
        announce_ending(ENDING_EXIT, status);
    ORIGINAL(HOOK_EXIT, _exit)(status);
}

static int exec_in_libc(const struct exec *exec, char *const *env)
{
    if (exec->hook == HOOK_EXECVE)
        return ORIGINAL(HOOK_EXECVE, execve)(exec->path, exec->argv, env);
    if (exec->hook == HOOK_FEXECVE)
        return ORIGINAL(HOOK_FEXECVE, fexecve)(exec->dir_fd, exec->argv, env);
    return ORIGINAL(HOOK_EXECVEAT, execveat)(exec->dir_fd, exec->path, exec->argv, env,
                                             exec->flags);
}

static void exec_with_runtime(const struct exec *exec, char *const *env)
{
    size_t size = preload_size(&runtime.preload, env);
    bool is_mapped = size > MAX_ENVIRONMENT_ON_STACK_BYTES;
    char *on_stack[is_mapped ? 1 : size / sizeof(char *) + 1];
    void *buffer = is_mapped ? runtime_allocate(size) : on_stack;
    if (!buffer)
        return;
    char **changed = preload_add(&runtime.preload, env, buffer);
    runtime.recording->arrivals++;
    if (exec->hook == HOOK_EXECVE)
        raw(SYS_execve, exec->path, exec->argv, changed);
    else
        raw(SYS_execveat, exec->dir_fd, exec->path, exec->argv, changed, exec->flags);
    runtime.recording->arrivals--;
    if (is_mapped)
        raw(SYS_munmap, buffer, size);
}

static void announce_unfit(const char *path, enum preload_fit fit)
{
    struct hello hello = { .kind = HELLO_UNFOLLOWED, .fit = fit };
    conversation_name(&hello, path);
    if (!conversation_hold(&hello))
        runtime_report(TROUBLE_LOST_CHILD);
}

/* A search of PATH tries many files that are not there. */
static bool could_succeed(const struct exec *exec)
{
    long error = raw(SYS_faccessat, exec->dir_fd, exec->path, F_OK);
    return error == 0 || error == -EACCES || (error == -ENOENT && !*exec->path);
}

/* Whatever goes wrong, the program's own call is made last, and gives the result. */
static int follow(const struct exec *exec, char *const *env)
{
    if (runtime.is_sandboxed)
        runtime_report(TROUBLE_LOST_CHILD);
    if (!runtime_is_heard() || !could_succeed(exec))
        return exec_in_libc(exec, env);

    bool is_home = runtime_is_home();
    if (is_home)
        announce_ending(ENDING_EXEC, 0);
    if (!preload_is_unwelcome(env)) {
        enum preload_fit fit = preload_fit(&runtime.preload, exec->dir_fd, exec->path);
        if (fit == PRELOAD_FITS)
            exec_with_runtime(exec, env);
        else
            announce_unfit(exec->path, fit);
    }
    int result = exec_in_libc(exec, env);
    if (is_home)
        runtime.process->ending = ENDING_NONE;
    return result;
}

int process_on_execve(const char *path, char *const *argv, char *const *env)
{
    return follow(&(struct exec){ HOOK_EXECVE, AT_FDCWD, path, argv, 0 }, env);
}

int process_on_execveat(int dir_fd, const char *path, char *const *argv, char *const *env,
                        int flags)
{
    return follow(&(struct exec){ HOOK_EXECVEAT, dir_fd, path, argv, flags }, env);
}

int process_on_fexecve(int fd, char *const *argv, char *const *env)
{
    const struct exec exec = { HOOK_FEXECVE, fd, "", argv, AT_EMPTY_PATH };
    return fd >= 0 && argv && env ? follow(&exec, env) : exec_in_libc(&exec, env);
}
