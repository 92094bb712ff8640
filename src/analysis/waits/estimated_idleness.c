#include "analysis/waits/estimated_idleness.h"

#include "analysis/waits/wait_costs.h"
#include "analysis/waits/wall_coverage.h"

#include <math.h>

/* A thread hardly computes if it has less than this fraction of the busiest thread's CPU time. */
static const double HARDLY = 0.05;
/* A thread is at work if it holds or waits for contended locks for this fraction of its life. */
static const double LOCKED = 0.2;
/* A thread is in the background if others are at work for this fraction of its life. */
static const double COVERED = 0.8;
/* A launcher that computes for this fraction of its life does work of its own. */
static const double LAUNCHING = 0.25;

static bool is_for_others(const struct wait *wait)
{
    static const char *const calls[] = { "pthread_cond_wait",
                                         "pthread_barrier_wait",
                                         "sem_wait",
                                         "semop",
                                         "semtimedop",
                                         "OpenMP",
                                         "std::future",
                                         "rt_sigtimedwait",
                                         "rt_sigsuspend",
                                         "pause",
                                         NULL };
    return wait->kind == WAIT_JOIN || (wait->call && g_strv_contains(calls, wait->call));
}

bool idleness_is_in_doubt(const struct wait *wait)
{
    return !wait->call || (wait->kind == WAIT_LOCK && g_str_equal(wait->call, "futex"));
}

bool idleness_is_idle(const struct profile *profile, const uint8_t *threads,
                      const struct cost *cost)
{
    if (cost->wait == PROFILE_NONE)
        return false;
    const struct wait *wait = PROFILE_ROW(profile->waits, wait, cost->wait);
    if (wait->kind == WAIT_SLEEP && threads[cost->thread] & IDLE_IN_SLEEP)
        return true;
    if (wait->kind == WAIT_IO || idleness_is_in_doubt(wait))
        return threads[cost->thread] & IDLE_IN_IO;
    return is_for_others(wait);
}

struct habits {
    double idle_s;
    double locked_s; /* Its own waits for locks, and those of others for its locks. */
};

static struct habits *find_habits(const struct scope *scope, const uint8_t *flags)
{
    const struct profile *profile = scope->profile;
    struct habits *habits = g_new0(struct habits, profile->threads->len);
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);) {
        if (idleness_is_idle(profile, flags, s.cost))
            habits[s.cost->thread].idle_s += s.cost->value;
        struct wait wait = wait_of(profile, s.cost);
        if (wait.holder != PROFILE_NONE && wait_is_for_held_lock(&wait)) {
            habits[s.cost->thread].locked_s += s.cost->value;
            habits[wait.holder].locked_s += s.cost->value;
        }
    }
    return habits;
}

/* Returns, for each process, whether it has started ranks without being a rank itself. */
static bool *find_launchers(const struct profile *profile)
{
    bool *launches = g_new0(bool, profile->processes->len);
    for (guint i = profile->processes->len; i-- > 0;) {
        const struct process *process = PROFILE_ROW(profile->processes, process, i);
        if (process->parent != PROFILE_NONE && (process->rank != PROFILE_NONE || launches[i]))
            launches[process->parent] =
                PROFILE_ROW(profile->processes, process, process->parent)->rank == PROFILE_NONE;
    }
    return launches;
}

/* Where threads contend for a lock, even the busiest may have hardly any CPU time. */
static struct wall_coverage find_workers(const struct scope *scope, uint8_t *flags)
{
    const struct thread *threads = (const struct thread *)scope->profile->threads->data;
    int32_t count = (int32_t)scope->profile->threads->len;
    g_autofree struct habits *habits = find_habits(scope, flags);
    double busiest_s = 0;
    for (int32_t i = 0; i < count; i++)
        if (scope->time_weights[i] > 0)
            busiest_s =
                fmax(busiest_s, habits[i].locked_s > LOCKED * threads[i].wall_s ? threads[i].wall_s
                                                                                : threads[i].cpu_s);
    struct wall_coverage workers = { 0 };
    g_autofree bool *launches = find_launchers(scope->profile);
    for (int32_t i = 0; i < count; i++)
        if (launches[threads[i].process] && threads[i].cpu_s < LAUNCHING * threads[i].wall_s)
            flags[i] = IDLE_HARDLY_COMPUTES | IDLE_IN_SLEEP | IDLE_IN_IO;
        else if (threads[i].cpu_s < HARDLY * busiest_s &&
                 habits[i].locked_s <= LOCKED * threads[i].wall_s)
            flags[i] = IDLE_HARDLY_COMPUTES;
        else
            wall_coverage_add(&workers, scope, i, threads[i].wall_s - habits[i].idle_s);
    return workers;
}

uint8_t *idleness_of_threads(const struct scope *scope)
{
    uint8_t *flags = g_new0(uint8_t, scope->profile->threads->len);
    struct wall_coverage workers = find_workers(scope, flags);
    for (guint i = 0; i < scope->profile->threads->len; i++) {
        if (!flags[i])
            continue;
        /* Assume the worst: that the workers paused only during this thread's life. */
        const struct thread *thread = PROFILE_ROW(scope->profile->threads, thread, i);
        double start_s = fmax(thread->start_s, 0);
        double beside_s =
            fmin(start_s + thread->wall_s, workers.last_s) - fmax(start_s, workers.first_s);
        double needed_s = workers.last_s - workers.first_s - beside_s + COVERED * thread->wall_s;
        if (wall_coverage_upper_bound_s(&workers) >= needed_s)
            flags[i] |= IDLE_IN_SLEEP;
        /* The workers may be waiting for this thread's input, so I/O gets the stricter test. */
        if (fmax(wall_coverage_estimate_s(&workers), workers.longest_s) >= needed_s)
            flags[i] |= IDLE_IN_IO;
    }
    return flags;
}
