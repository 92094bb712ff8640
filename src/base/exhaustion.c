#include "base/exhaustion.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic int status = EXIT_FAILURE, child;
static const char *_Atomic advice = "";

static void write_stderr(const char *text)
{
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, text, strlen(text));
}

/* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): POSIX does not list mmap, nor snprintf of an
 * integer, as safe in a handler, but in glibc they neither lock nor allocate. */

/* Prints `error` and ends tare, without allocating. If several threads fail at once, only the first
 * prints. */
static G_GNUC_NORETURN void give_up(const char *error)
{
    static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_exiting))
        pause();
    write_stderr(error);
    write_stderr(advice);
    write_stderr("\n");
    char child_text[16], status_text[16];
    snprintf(child_text, sizeof child_text, "%d", child);
    snprintf(status_text, sizeof status_text, "%d", status);
    if (child)
        execl("/proc/self/exe", "tare", EXHAUSTION_OPTION, child_text, status_text, NULL);
    _exit(status);
}

static const char out_of_memory[] =
    "tare: out of memory; raise `ulimit -v` and `-d`, or use a machine with more.";
static const char out_of_threads[] = "tare: cannot start a thread, for lack of memory or of "
                                     "processes; raise `ulimit -v`, `-d` and `-u`.";

void exhaustion_give_up(void)
{
    give_up(out_of_memory);
}

void exhaustion_push(GThreadPool *pool, void *task)
{
    if (!g_thread_pool_push(pool, task, NULL) && g_thread_pool_get_num_threads(pool) == 0)
        give_up(out_of_threads);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message,
                          void *context)
{
    if (strstr(message, "failed to allocate"))
        give_up(out_of_memory);
    if (strstr(message, "creating thread"))
        give_up(out_of_threads);
    g_log_default_handler(domain, level, message, context);
}

/* When too little memory is left even to format its message, GLib aborts without calling the log
 * handler. If memory is available, the abort is a bug and proceeds as usual. */
static void on_abort(int number)
{
    enum { PROBE_BYTES = 1 << 20 };
    if (mmap(NULL, PROBE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
        MAP_FAILED)
        give_up(out_of_memory);
    signal(number, SIG_DFL);
    raise(number);
}

/* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */

void exhaustion_catch(int exit_status)
{
    status = exit_status;
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
    /* The program must inherit SIGABRT as tare received it. exec resets a handler to the default,
     * so if the signal was ignored it has to stay ignored. */
    if (signal(SIGABRT, on_abort) == SIG_IGN)
        signal(SIGABRT, SIG_IGN);
}

void exhaustion_set_status(int exit_status)
{
    status = exit_status;
}

void exhaustion_set_advice(const char *text)
{
    g_autofree char *spaced = g_strconcat(" ", text, NULL);
    advice = g_intern_string(spaced);
}

void exhaustion_set_child(int pid)
{
    child = pid;
}
