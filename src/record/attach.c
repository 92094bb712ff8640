/* attach: records a process that is already running. The runtime cannot be loaded into it, so CPU
 * samples come from the perf ring, and everything else from /proc. */
#include "record/record.h"

#include "base/fail.h"
#include "record/clock.h"
#include "record/recorder.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static bool is_running(pid_t pid)
{
    return procfs_thread_count(pid) > 1 || !task_is_gone(&(struct task){ .pid = pid, .tid = pid });
}

/* Opening /proc/PID/mem needs the same permission as reading the process's stacks. */
static bool may_read_stacks(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static bool choose_sources(struct session *session, pid_t pid, GError **err)
{
    struct raw_profile *raw = &session->recording.raw;
    g_autoptr(GArray) tids = procfs_threads(pid);
    g_autoptr(GError) why = NULL;
    bool has_perf = recorder_use_perf(session, (pid_t *)tids->data, tids->len, &why);
    bool has_stacks = may_read_stacks(pid);
    if (!has_perf && !has_stacks)
        return fail(err, "tare may not read the memory of process %d, and %s", pid, why->message);
    if (!has_perf) {
        raw_profile_note(
            raw, "no-perf",
            "Only the perf ring can say where an attached process spends its CPU time, but %s.",
            why->message);
        session->recording.sample_period_ns = 0;
    }
    if (!has_stacks)
        raw_profile_note(raw, "no-ptrace",
                         "Where threads wait is unknown, because tare may not read the process's "
                         "memory; see `tare doctor`.");
    return true;
}

/* Waits for `seconds`, or until tare is interrupted or the process ends. */
static void wait_for_window(pid_t pid, double seconds, const sigset_t *interrupts)
{
    int64_t deadline_ns = clock_now_ns() + (int64_t)(seconds * (double)NS_PER_S);
    for (int64_t left_ns; (left_ns = deadline_ns - clock_now_ns()) > 0 && is_running(pid);)
        if (sigtimedwait(interrupts, NULL, &(struct timespec){ 0, MIN(left_ns, 10 * NS_PER_MS) }) >
            0)
            return;
}

static struct profile *record(struct session *session, pid_t pid, struct output *output)
{
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigaddset(&interrupts, SIGHUP);
    sigprocmask(SIG_BLOCK, &interrupts, NULL);

    const struct traced_process *process = session_meet(session, pid, NULL);
    session_reset(session);
    struct recorder *recorder = recorder_start(session, NULL, output, process->row.command);
    wait_for_window(pid, session->options->for_s, &interrupts);

    struct run run = recorder_run_so_far(recorder);
    g_mutex_lock(&session->lock);
    session_poll(session);
    if (!is_running(pid))
        raw_profile_note(&session->recording.raw, "window",
                         "The process ended before the time was up.");
    g_mutex_unlock(&session->lock);
    return recorder_finish(recorder, run);
}

bool record_attach(const struct record_options *options, pid_t pid,
                   const struct record_listener *listener, GError **err)
{
    const char *name = task_name(&(struct task){ .pid = pid, .tid = pid });
    if (!name || !is_running(pid))
        return fail(err, "there is no process %d", pid);
    g_autofree char *file_name = g_strdelimit(g_strdup(name), "/", '-');
    g_autoptr(Output) output = output_new(options->output, file_name, err);
    struct session *session = output ? session_new(options, err) : NULL;
    if (!session)
        return false;
    procfs_allow_many_descriptors();
    g_autoptr(Profile) profile =
        choose_sources(session, pid, err) ? record(session, pid, output) : NULL;
    session_free(session);
    if (!profile)
        return false;
    bool is_saved = output_save(output, profile, err);
    listener->finished(profile, is_saved ? output->path : NULL, listener->context);
    return is_saved;
}
