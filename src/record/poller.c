#include "record/poller.h"

#include "record/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

/* Sweeps come at random times, so that no rhythm of the program's is in step with them, and less
 * often when they would take more than 3% of a core. */
static const int64_t shortest_period_ns = 4 * NS_PER_MS, longest_period_ns = 200 * NS_PER_MS;
enum { PERIOD_PER_COST = 33 };

struct sweeper {
    struct recording *recording;
    GThread *thread, *perf_thread, *events_thread;
    atomic_bool is_stopping;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

/* glibc's robust mutexes keep pointers beside their futex, where the program could change them. */
static void declare_open(struct sweeper *sweeper)
{
    _Atomic uint32_t *futex = &sweeper->recording->page->recorder;
    sweeper->robust_entry.next = &sweeper->robust_head.list;
    sweeper->robust_head.list.next = &sweeper->robust_entry;
    sweeper->robust_head.futex_offset =
        (long)((uintptr_t)futex - (uintptr_t)&sweeper->robust_entry);
    syscall(SYS_set_robust_list, &sweeper->robust_head, sizeof sweeper->robust_head);
    *futex = (uint32_t)gettid();
}

static void answer_until(struct sweeper *sweeper, int64_t due_ns, uint32_t *rings_heard)
{
    struct recording *recording = sweeper->recording;
    struct timespec due = { due_ns / NS_PER_S, due_ns % NS_PER_S };
    while (!sweeper->is_stopping && clock_now_ns() < due_ns) {
        syscall(SYS_futex, &recording->page->doorbell, FUTEX_WAIT_BITSET, *rings_heard, &due, NULL,
                FUTEX_BITSET_MATCH_ANY);
        uint32_t rings = recording->page->doorbell;
        if (rings == *rings_heard)
            continue;
        *rings_heard = rings;
        g_mutex_lock(&recording->lock);
        recording_answer(recording);
        g_mutex_unlock(&recording->lock);
    }
}

static void *sweep(void *context)
{
    struct sweeper *sweeper = context;
    struct recording *recording = sweeper->recording;
    declare_open(sweeper);
    uint32_t rings_heard = 0;
    int64_t usual_cost_ns = 0;
    while (!sweeper->is_stopping) {
        int64_t period_ns =
            CLAMP(usual_cost_ns * PERIOD_PER_COST, shortest_period_ns, longest_period_ns);
        answer_until(sweeper,
                     clock_now_ns() +
                         (int64_t)((double)period_ns * g_random_double_range(0.5, 1.5)),
                     &rings_heard);

        g_mutex_lock(&recording->lock);
        int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        recording_sweep(recording);
        int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
        g_mutex_unlock(&recording->lock);
        /* One slow sweep, which has read some library's unwind rules, says little of the next. */
        usual_cost_ns += (MIN(cost_ns, 4 * period_ns / PERIOD_PER_COST) - usual_cost_ns) / 4;
    }
    recording->page->recorder = 0;
    return NULL;
}

static void *drain_perf(void *context)
{
    enum { STOP_LATENCY_MS = 10 };
    struct sweeper *sweeper = context;
    while (!sweeper->is_stopping) {
        perf_wait(sweeper->recording->perf, STOP_LATENCY_MS);
        g_mutex_lock(&sweeper->recording->lock);
        recording_drain_perf(sweeper->recording);
        g_mutex_unlock(&sweeper->recording->lock);
    }
    return NULL;
}

/* A thread that does nothing but zones fills its ring in about ten milliseconds. */
static void *drain_events(void *context)
{
    enum { PERIOD_US = 1000 };
    struct sweeper *sweeper = context;
    while (!sweeper->is_stopping) {
        g_usleep(PERIOD_US);
        g_mutex_lock(&sweeper->recording->lock);
        recording_drain_events(sweeper->recording);
        g_mutex_unlock(&sweeper->recording->lock);
    }
    return NULL;
}

struct sweeper *sweeper_start(struct recording *recording)
{
    struct sweeper *sweeper = g_new0(struct sweeper, 1);
    sweeper->recording = recording;
    recording->page->recorder = (uint32_t)gettid(); /* Until the thread has put its own. */
    sweeper->thread = g_thread_new("sweep", sweep, sweeper);
    if (recording->perf)
        sweeper->perf_thread = g_thread_new("perf", drain_perf, sweeper);
    if (recording->settings.events_bytes)
        sweeper->events_thread = g_thread_new("events", drain_events, sweeper);
    return sweeper;
}

void sweeper_stop(struct sweeper *sweeper)
{
    if (!sweeper)
        return;
    sweeper->is_stopping = true;
    sweeper->recording->page->doorbell++;
    syscall(SYS_futex, &sweeper->recording->page->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
    g_thread_join(sweeper->thread);
    if (sweeper->perf_thread)
        g_thread_join(sweeper->perf_thread);
    if (sweeper->events_thread)
        g_thread_join(sweeper->events_thread);
    g_free(sweeper);
}
