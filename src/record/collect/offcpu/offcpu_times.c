#include "record/collect/offcpu/offcpu_times.h"

#include "record/clock.h"

#include <math.h>

/* An interval is longer than twice this only if tare itself was stopped. One look then says little
 * of all that time. */
static const int64_t longest_half_ns = 250 * NS_PER_MS;

static struct stack_time *current_wait(struct offcpu_times *times)
{
    return time_by_stack_at(&times->blocked, times->node, times->wait);
}

static int64_t add_half_interval(struct offcpu_times *times)
{
    int64_t half_ns = MIN(times->interval_ns / 2, longest_half_ns);
    current_wait(times)->likely_ns += half_ns;
    return half_ns;
}

struct time_slice offcpu_times_open_wait(const struct offcpu_times *times)
{
    return (struct time_slice){
        .start_ns = times->first_seen_ns,
        .end_ns = times->polled_ns,
        .weight_ns =
            times->is_waiting ? times->first_half_ns + times->polled_ns - times->first_seen_ns : 0,
        .node = times->node,
        .kind = SLICE_BLOCKED,
    };
}

static void place_runnable(struct offcpu_times *times, uint32_t node, int64_t runnable_ns)
{
    if (runnable_ns <= 0)
        return;
    time_by_stack_at(&times->runnable, node, PROFILE_NONE)->likely_ns += runnable_ns;
    times->unplaced_runnable_ns -= runnable_ns;
}

static struct wait_span end_wait(struct offcpu_times *times, const struct poll_interval *interval,
                                 int64_t awake_ns)
{
    struct wait_span span = { .start_ns = times->since_ns,
                              .end_ns = interval->end_ns - awake_ns,
                              .blocked = offcpu_times_open_wait(times) };
    /* The kernel adds time in the run queue only at its end. Until then the thread seemed to be
     * blocked, so that time is taken back. */
    if (awake_ns > times->interval_ns) {
        int64_t excess_ns = awake_ns - times->interval_ns;
        current_wait(times)->certain_ns -= MIN(current_wait(times)->certain_ns, excess_ns);
        excess_ns = MIN(excess_ns, span.blocked.end_ns - span.blocked.start_ns);
        span.blocked.end_ns -= excess_ns;
        span.blocked.weight_ns -= excess_ns;
    } else {
        span.blocked.weight_ns += add_half_interval(times);
    }
    int64_t dispatches = MAX(interval->after.dispatches - interval->before.dispatches, 1);
    int64_t runnable_ns = (interval->after.runnable_ns - interval->before.runnable_ns) / dispatches;
    place_runnable(times, times->node, runnable_ns);
    span.runnable = (struct time_slice){ .start_ns = span.end_ns,
                                         .end_ns = span.end_ns + runnable_ns,
                                         .weight_ns = runnable_ns,
                                         .node = times->node,
                                         .kind = SLICE_RUNNABLE };
    times->is_waiting = false;
    return span;
}

struct wait_span offcpu_times_advance(struct offcpu_times *times,
                                      const struct poll_interval *interval)
{
    struct wait_span ended = { 0 };
    int64_t elapsed_ns = MAX(interval->end_ns - interval->start_ns, 1);
    times->is_waiting &= !interval->is_held;
    if (interval->is_held || !interval_has_run(interval)) {
        if (times->is_waiting)
            current_wait(times)->certain_ns += elapsed_ns;
        times->polled_ns = interval->end_ns;
        return ended;
    }
    int64_t runnable_ns = interval->after.runnable_ns - interval->before.runnable_ns;
    int64_t awake_ns = runnable_ns + interval->after.cpu_ns - interval->before.cpu_ns;
    times->interval_ns = elapsed_ns;
    times->unplaced_runnable_ns += runnable_ns;
    /* The interval's blocked time goes to the wait that ended in it, or else to the next one. */
    int64_t next_since_ns = interval->end_ns - MAX(elapsed_ns - awake_ns, 0);
    if (times->is_waiting) {
        next_since_ns = interval->end_ns;
        ended = end_wait(times, interval, awake_ns);
    }
    times->since_ns = next_since_ns;
    times->polled_ns = interval->end_ns;
    return ended;
}

void offcpu_times_begin_wait(struct offcpu_times *times, uint32_t node, int32_t wait)
{
    times->is_waiting = true;
    times->node = node;
    times->wait = wait;
    times->first_seen_ns = times->polled_ns;
    times->first_half_ns = add_half_interval(times);
    current_wait(times)->samples++;
}

int64_t offcpu_times_note_sample(struct offcpu_times *times, uint32_t node)
{
    int64_t runnable_ns = times->unplaced_runnable_ns;
    place_runnable(times, node, runnable_ns);
    return runnable_ns;
}

void offcpu_times_reset(struct offcpu_times *times, int64_t now_ns)
{
    time_by_stack_clear(&times->runnable);
    time_by_stack_clear(&times->blocked);
    times->since_ns = times->first_seen_ns = now_ns;
    times->first_half_ns = 0;
    times->unplaced_runnable_ns = 0;
}

void offcpu_times_flush_runnable(const struct offcpu_times *times, int64_t total_ns,
                                 struct cost unsampled, GArray *costs)
{
    time_by_stack_divide(&times->runnable, total_ns, total_ns / 2, unsampled, costs);
}

void offcpu_times_flush_blocked(const struct offcpu_times *times, int64_t total_ns,
                                struct cost unsampled, GArray *costs)
{
    /* Likely time may be scaled up by four standard errors of the number of waits that were seen.
     */
    struct stack_time seen = time_by_stack_sum(&times->blocked);
    int64_t slack_ns = (int64_t)(4 * (double)seen.likely_ns / sqrt((double)seen.samples + 1));
    time_by_stack_divide(&times->blocked, total_ns, slack_ns, unsampled, costs);
}
