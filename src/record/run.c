#include "record/record.h"

#include "base/fail.h"
#include "record/clock.h"
#include "record/launch.h"
#include "record/recorder.h"
#include "record/relay.h"

#include <sys/resource.h>
#include <sys/wait.h>

struct session {
    const struct record_options *options;
    struct launch launch;
    struct output *output;
    struct recording *recording;
    struct recorder *recorder;
    struct relay relay;
    record_finished *finished;
    void *context;
};

static void choose_sampler(struct session *session, const char *name)
{
    struct recording *recording = session->recording;
    int rate_hz = session->options->rate_hz;
    bool fits = session->launch.fit == PRELOAD_FITS;
    if (fits && (rate_hz == 0 || NS_PER_S / rate_hz >= clock_tick_ns()))
        return;
    g_autoptr(GError) why = NULL;
    if (recorder_use_perf(recording, &session->launch.pid, 1, &why))
        return;
    if (fits) {
        ledger_note(&recording->watchers.ledger, "no-perf",
                    "Samples came at the kernel's tick, %d Hz, rather than at %d Hz: %s.",
                    (int)(NS_PER_S / clock_tick_ns()), rate_hz, why->message);
    } else {
        ledger_note(&recording->watchers.ledger, "no-perf",
                    "Only the perf ring can say where %s spends its CPU time, but %s.", name,
                    why->message);
        recording->watchers.sample_period_ns = 0;
    }
}

static int start(struct session *session, GError **err)
{
    struct recording *recording = session->recording;
    struct launch *launch = &session->launch;
    stat(launch->path, &recording->program);
    struct server *server = server_new(recording, &launch->preload.ticket, err);
    int status = server ? launch_fork(launch, err) : EXIT_TARE_FAILED;
    if (status == 0) {
        procfs_allow_many_descriptors();
        session->relay = relay_start(launch->pid);
        g_autofree char *name = g_path_get_basename(launch->path);
        choose_sampler(session, name);
        recording_note_unfit(recording, name, launch->fit);
        recording->page->arrivals = launch->fit == PRELOAD_FITS;
        recording->watchers.start_ns = clock_now_ns();
        status = launch_release(launch, err);
        if (status == 0)
            recording_meet(recording, launch->pid, name);
        else
            relay_stop(&session->relay);
    }
    if (status != 0) {
        server_free(server);
        return status;
    }
    g_autofree char *command = procfs_quote_command(launch->argv);
    session->recorder = recorder_start(recording, server, session->output, command);
    return 0;
}

/* A child that was started just now has not yet said who it is. */
static void await_arrivals(const struct recording *recording)
{
    int64_t deadline_ns = clock_now_ns() + 100 * NS_PER_MS;
    while (recording->page->arrivals > 0 && clock_now_ns() < deadline_ns)
        g_usleep(200);
}

static void note_survivors(struct recording *recording, pid_t program)
{
    enum { MOST_NAMED = 5 };
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (guint id = 0; id < recording->subjects->len; id++) {
        const struct subject *subject = recording->subjects->pdata[id];
        if (subject->watches && !subject->row.ending && subject->space.pid != program &&
            ++count <= MOST_NAMED)
            g_string_append_printf(names, "%s%s (pid %d)", count > 1 ? ", " : "", subject->row.name,
                                   subject->space.pid);
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %d more", count - MOST_NAMED);
    if (count)
        ledger_note(&recording->watchers.ledger, "still-running",
                    "Still running, and recorded only this far: %s.", names->str);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Reaps the program, and puts in the run how it ended. */
static void reap(pid_t pid, struct run *run, bool is_whole_run)
{
    int status = 0;
    struct rusage usage = { 0 };
    wait4(pid, &status, 0, &usage);
    run->ending = WIFSIGNALED(status) ? "signal" : "exit";
    run->exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    run->peak_bytes = usage.ru_maxrss * 1024;
    if (is_whole_run) {
        run->user_s = seconds_of(usage.ru_utime);
        run->system_s = seconds_of(usage.ru_stime);
    }
}

static void record_ending(struct session *session, struct run *run, bool is_whole_run)
{
    struct recording *recording = session->recording;
    pid_t pid = session->launch.pid;
    g_mutex_lock(&recording->lock);
    recording_sweep(recording); /* While its accounts can still be read. */
    reap(pid, run, is_whole_run);
    for (guint id = recording->subjects->len; id-- > 0;) {
        struct subject *subject = recording->subjects->pdata[id];
        if (subject->space.pid == pid) {
            subject->row.ending = run->ending;
            subject->row.exit_status = run->exit_status;
            break;
        }
    }
    g_mutex_unlock(&recording->lock);
    await_arrivals(recording);
}

static int64_t after(int64_t start_ns, double seconds)
{
    return start_ns + (int64_t)(seconds * (double)NS_PER_S);
}

/* Returns the run when the window closes or the program ends, whichever is first. */
static struct run record_window(struct session *session)
{
    const struct record_options *options = session->options;
    struct recording *recording = session->recording;
    bool is_late = options->after_s > 0 &&
                   !relay_wait(&session->relay, after(clock_now_ns(), options->after_s));
    if (is_late)
        recorder_open_window(session->recorder);
    bool has_ended = relay_wait(
        &session->relay, options->for_s > 0 ? after(clock_now_ns(), options->for_s) : INT64_MAX);
    struct run run = recorder_run_so_far(session->recorder);
    if (has_ended)
        record_ending(session, &run, !is_late);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    recording_sweep(recording);
    struct ledger *ledger = &recording->watchers.ledger;
    if (has_ended)
        note_survivors(recording, session->launch.pid);
    if (is_late)
        ledger_note(ledger, "window", "The first %g s of the run are left out.", options->after_s);
    else if (options->after_s > 0)
        ledger_note(ledger, "window",
                    "The program ended before %g s had passed, so this is the whole run.",
                    options->after_s);
    return run;
}

/* The loader has said why, and a profile of that would only displace a good one. */
static bool never_began(const struct session *session, const struct run *run)
{
    return session->launch.fit == PRELOAD_FITS && run->exit_status == EXIT_NOT_FOUND &&
           session->recording->layouts.all->len == 1;
}

static int record(struct session *session, GError **err)
{
    struct run run = record_window(session);
    g_autoptr(Profile) profile = recorder_finish(session->recorder, run);
    bool is_saved = false;
    if (!never_began(session, &run)) {
        is_saved = output_save(session->output, profile, err);
        session->finished(profile, is_saved ? session->output->path : NULL, session->context);
    }
    if (run.exit_status == PROFILE_NONE) {
        g_clear_pointer(&session->recording, recording_free);
        relay_wait(&session->relay, INT64_MAX);
        reap(session->launch.pid, &run, false);
    }
    relay_stop(&session->relay);
    return *err ? EXIT_TARE_FAILED : run.exit_status;
}

/* A shell ends a loop or a script on Ctrl-C only if its child has died of the signal. */
static void die_of_interrupt(void)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int record_run(const struct record_options *options, char **argv, record_finished *finished,
               void *context, GError **err)
{
    struct session session = { options, .finished = finished, .context = context };
    int status = launch_prepare(&session.launch, argv, err);
    if (status == 0) {
        session.recording = recording_new(options, err);
        session.output = session.recording ? output_new(options->output, argv[0], err) : NULL;
        status = session.output ? start(&session, err) : EXIT_TARE_FAILED;
    }
    if (status == 0)
        status = record(&session, err);
    g_clear_pointer(&session.recording, recording_free);
    output_free(session.output);
    launch_clear(&session.launch);
    if (status == 128 + SIGINT && session.relay.was_interrupted)
        die_of_interrupt();
    return status;
}
