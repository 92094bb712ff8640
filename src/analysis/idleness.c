#include "analysis/idleness.h"

#include "analysis/crowd.h"

#include <math.h>

static const double HARDLY = 0.05; /* Of the busiest thread's CPU time. */
static const double COVERED = 0.8; /* Of a thread's life. */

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

uint8_t *idleness_of_threads(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    const struct thread *threads = (const struct thread *)profile->threads->data;
    int32_t count = (int32_t)profile->threads->len;
    uint8_t *flags = g_new0(uint8_t, count);
    g_autofree double *idle_s = g_new0(double, count);
    for (struct spending s = scope_spending(scope, MEASURE_BLOCKED); spending_next(&s);)
        idle_s[s.cost->thread] += idleness_is_idle(profile, flags, s.cost) ? s.cost->value : 0;
    double busiest_s = 0;
    for (int32_t i = 0; i < count; i++)
        busiest_s = scope->time_weights[i] > 0 ? fmax(busiest_s, threads[i].cpu_s) : busiest_s;

    struct crowd workers = { 0 };
    for (int32_t i = 0; i < count; i++)
        if (threads[i].cpu_s < HARDLY * busiest_s)
            flags[i] = IDLE_HARDLY_COMPUTES;
        else
            crowd_add(&workers, scope, i, threads[i].wall_s - idle_s[i]);

    /* A reader may be what the workers are short of, so it is idle only if they surely are not. */
    for (int32_t i = 0; i < count; i++) {
        double enough_s = COVERED * threads[i].wall_s, start_s = fmax(threads[i].start_s, 0);
        double beside_s =
            fmin(start_s + threads[i].wall_s, workers.last_s) - fmax(start_s, workers.first_s);
        if (!flags[i] || beside_s < enough_s)
            continue;
        double span_s = workers.last_s - workers.first_s;
        if (crowd_utmost_s(&workers) >= COVERED * span_s)
            flags[i] |= IDLE_IN_SLEEP;
        if (fmax(crowd_reach_s(&workers), workers.longest_s) >= COVERED * span_s)
            flags[i] |= IDLE_IN_IO;
    }
    return flags;
}
