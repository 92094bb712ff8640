#include "record/recorder.h"

#include "record/clock.h"
#include "record/finalize/snapshot.h"
#include "record/ipc/cutoffs.h"
#include "record/poller.h"

#include <math.h>

/* Names are looked up while the program runs, so that little is left to do when it ends;
 * and at first often, since the first name in a large file is the slow one. */
static const int64_t first_naming_ns = 2 * NS_PER_MS, naming_period_ns = 50 * NS_PER_MS;
static const int64_t first_snapshot_ns = NS_PER_S, snapshot_period_ns = 5 * NS_PER_S;
enum { DEFAULT_PERF_RATE_HZ = 1000, SNAPSHOTS_PER_PERIOD = 256 };

struct recorder {
    struct recording *recording;
    struct server *server;
    struct sweeper *sweeper;
    const struct output *output;
    char *command;
    double started_unix_s;

    struct names names; /* The scribe's, until it has stopped. */
    GThread *scribe;
    GCond stop;
    bool is_stopping, is_window_open; /* Under the recording's lock. */
};

bool recorder_use_perf(struct recording *recording, const pid_t *tids, size_t count, GError **err)
{
    int rate_hz = recording->options->rate_hz;
    int64_t period_ns = NS_PER_S / (rate_hz ? rate_hz : DEFAULT_PERF_RATE_HZ);
    recording->perf = perf_open(tids, count, period_ns, err);
    if (!recording->perf)
        return false;
    recording->settings.sampling.period_ns = 0;
    recording->watchers.sample_period_ns = period_ns;
    return true;
}

static struct run run_so_far(const struct recorder *recorder)
{
    return (struct run){
        .command = recorder->command,
        .host = g_get_host_name(),
        .started_unix_s = recorder->started_unix_s,
        .ending = "unfinished",
        .exit_status = PROFILE_NONE,
        .wall_s = clock_seconds(clock_now_ns() - recorder->recording->watchers.start_ns),
        .user_s = NAN,
        .system_s = NAN,
        .peak_bytes = PROFILE_NONE,
    };
}

struct run recorder_run_so_far(struct recorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->recording->lock);
    return run_so_far(recorder);
}

static void write_snapshot(struct recorder *recorder)
{
    struct recording *recording = recorder->recording;
    struct statement statement = statement_take(recording, run_so_far(recorder));
    names_copy(&recorder->names, &recording->catalogue, &recording->watchers.tree);
    g_mutex_unlock(&recording->lock);
    g_autoptr(Profile) profile = statement_finish(&statement, &recorder->names);
    output_snapshot(recorder->output, profile);
    g_mutex_lock(&recording->lock);
}

static void look_up_names(struct recorder *recorder)
{
    struct recording *recording = recorder->recording;
    names_copy(&recorder->names, &recording->catalogue, &recording->watchers.tree);
    g_mutex_unlock(&recording->lock);
    names_resolve(&recorder->names);
    g_mutex_lock(&recording->lock);
}

static void *scribe(void *context)
{
    struct recorder *recorder = context;
    GMutex *lock = &recorder->recording->lock;
    /* The ranks of a large job take turns, to spare the file system that they share. */
    const struct membership *own = &recorder->recording->options->membership;
    int64_t turn = MAX(own->rank, 0) / SNAPSHOTS_PER_PERIOD;
    int64_t turns = MAX(own->rank_count - 1, 0) / SNAPSHOTS_PER_PERIOD + 1;
    int64_t snapshot_due_ns = clock_now_ns() + first_snapshot_ns + turn * snapshot_period_ns;
    int64_t pause_ns = first_naming_ns;
    g_mutex_lock(lock);
    /* Otherwise a job that is killed at once would leave an earlier one as its folder's newest. */
    if (own->job)
        write_snapshot(recorder);
    while (!recorder->is_stopping) {
        if (g_cond_wait_until(&recorder->stop, lock, (clock_now_ns() + pause_ns) / 1000))
            continue;
        cutoffs_note(recorder->recording);
        pause_ns = MIN(pause_ns * 5 / 4, naming_period_ns);
        if (!recorder->is_window_open || clock_now_ns() < snapshot_due_ns) {
            look_up_names(recorder);
            continue;
        }
        snapshot_due_ns = clock_now_ns() + turns * snapshot_period_ns;
        write_snapshot(recorder);
    }
    g_mutex_unlock(lock);
    return NULL;
}

struct recorder *recorder_start(struct recording *recording, struct server *server,
                                const struct output *output, const char *command)
{
    struct recorder *recorder = g_new(struct recorder, 1);
    *recorder = (struct recorder){ recording,
                                   server,
                                   sweeper_start(recording),
                                   output,
                                   g_strdup(command),
                                   clock_seconds(clock_ns(CLOCK_REALTIME)),
                                   .is_window_open = recording->options->after_s == 0 };
    if (server)
        server_start(server);
    names_init(&recorder->names);
    g_cond_init(&recorder->stop);
    recorder->scribe = g_thread_new("scribe", scribe, recorder);
    return recorder;
}

void recorder_open_window(struct recorder *recorder)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recorder->recording->lock);
    recording_restart(recorder->recording);
    recorder->is_window_open = true;
}

/* This tells a rank whose window has closed from one that has left only a snapshot. */
static void mark_running(GArray *processes)
{
    for (guint i = 0; i < processes->len; i++)
        if (!PROFILE_ROW(processes, process, i)->ending)
            PROFILE_ROW(processes, process, i)->ending = "unfinished";
}

struct profile *recorder_finish(struct recorder *recorder, struct run run)
{
    struct recording *recording = recorder->recording;
    sweeper_stop(recorder->sweeper);
    g_mutex_lock(&recording->lock);
    recorder->is_stopping = true;
    g_cond_signal(&recorder->stop);
    cutoffs_note(recording);
    /* The scribe may be busy, and the counters of a running program move on meanwhile. */
    struct statement statement = statement_take(recording, run);
    g_mutex_unlock(&recording->lock);
    if (recording->options->membership.job && g_str_equal(run.ending, "unfinished"))
        mark_running(statement.processes);
    server_free(recorder->server);
    g_thread_join(recorder->scribe);

    names_copy(&recorder->names, &recording->catalogue, &recording->watchers.tree);
    struct profile *profile = statement_finish(&statement, &recorder->names);
    names_clear(&recorder->names);
    g_cond_clear(&recorder->stop);
    g_free(recorder->command);
    g_free(recorder);
    return profile;
}
