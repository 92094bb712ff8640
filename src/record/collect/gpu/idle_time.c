#include "record/collect/gpu/idle_time.h"

#include "record/stack/time_by_stack.h"

#include <math.h>

/* One thread's delays. */
struct delays {
    int64_t total_ns;
    struct time_by_stack stacks;
};

static void free_delays(void *delays)
{
    time_by_stack_clear(&((struct delays *)delays)->stacks);
    g_free(delays);
}

/* Returns the table's entry for `key`, which starts as zeros. */
static void *entry_of(GHashTable *table, uint32_t key, size_t size_bytes)
{
    void *entry = g_hash_table_lookup(table, GUINT_TO_POINTER(key));
    if (!entry)
        g_hash_table_insert(table, GUINT_TO_POINTER(key), entry = g_malloc0(size_bytes));
    return entry;
}

static struct delays *delays_of(struct idle_time *idle, pid_t tid)
{
    return entry_of(idle->delays, (uint32_t)tid, sizeof(struct delays));
}

static struct idle_around *around(struct idle_time *idle, uint32_t work)
{
    return entry_of(idle->around, work, sizeof(struct idle_around));
}

/* Returns when the delay ends in the gap before `next`. Without a launch, all of it is delay. */
static int64_t delay_end_ns(const struct interval *next)
{
    return next->launched_ns ? CLAMP(next->launched_ns, next[-1].end_ns, next->start_ns)
                             : next->start_ns;
}

static void add_gap(struct idle_time *idle, const struct interval *next, pid_t launcher)
{
    int64_t delay_ns = delay_end_ns(next) - next[-1].end_ns;
    int64_t latency_ns = next->start_ns - delay_end_ns(next);
    idle->total_ns += delay_ns + latency_ns;
    delays_of(idle, launcher)->total_ns += delay_ns;
    around(idle, next[-1].last)->delay_after_ns += delay_ns;
    struct idle_around *launch = around(idle, next->first);
    launch->latency_ns += latency_ns;
    launch->slow_launches += latency_ns > next->end_ns - next->start_ns;
}

/* These add the part of a slice that lies in one delay. */
typedef void add_overlap(struct delays *delays, const struct time_slice *slice, int64_t from_ns,
                         int64_t until_ns);

static int64_t overlap_ns(const struct time_slice *slice, int64_t from_ns, int64_t until_ns)
{
    return MAX(MIN(slice->end_ns, until_ns) - MAX(slice->start_ns, from_ns), 0);
}

/* A wait weighs more than its length if it also stands for waits that were thinned out. */
static void add_wait(struct delays *delays, const struct time_slice *slice, int64_t from_ns,
                     int64_t until_ns)
{
    double inside_ns = (double)overlap_ns(slice, from_ns, until_ns);
    if (inside_ns == 0)
        return;
    struct stack_time *time = time_by_stack_at(&delays->stacks, slice->node, slice->wait);
    time->certain_ns +=
        llround(inside_ns * (double)slice->weight_ns / (double)(slice->end_ns - slice->start_ns));
}

/* A thread was certainly blocked between the first and the last poll that found it so. The rest of
 * a slice's weight is a sample at each end. */
static void add_sample(struct delays *delays, const struct time_slice *slice, int64_t from_ns,
                       int64_t until_ns)
{
    int64_t inside_ns = overlap_ns(slice, from_ns, until_ns);
    int ends_inside = (from_ns <= slice->start_ns && slice->start_ns < until_ns) +
                      (from_ns <= slice->end_ns && slice->end_ns < until_ns);
    if (inside_ns == 0 && ends_inside == 0)
        return;
    struct stack_time *time = time_by_stack_at(&delays->stacks, slice->node, slice->wait);
    *(slice->kind == SLICE_BLOCKED ? &time->certain_ns : &time->likely_ns) += inside_ns;
    time->likely_ns +=
        ends_inside * MAX(slice->weight_ns - (slice->end_ns - slice->start_ns), 0) / 2;
    time->samples += ends_inside > 0 && slice->kind != SLICE_RUNNABLE;
}

/* Returns the index of the first interval, other than the very first, that starts after `ns`. */
static guint first_after(const struct interval *intervals, guint count, int64_t ns)
{
    guint low = 1, high = count;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (intervals[middle].start_ns > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void add_slice(struct idle_time *idle, const struct interval *intervals, guint count,
                      const pid_t *launchers, const struct thread_slice *seen, add_overlap *add)
{
    /* Most threads launch nothing, and their long waits would span many gaps. */
    struct delays *delays = g_hash_table_lookup(idle->delays, GINT_TO_POINTER(seen->tid));
    if (!delays)
        return;
    for (guint i = first_after(intervals, count, seen->slice.start_ns);
         i < count && intervals[i - 1].end_ns <= seen->slice.end_ns; i++)
        if (launchers[intervals[i].first] == seen->tid)
            add(delays, &seen->slice, intervals[i - 1].end_ns, delay_end_ns(&intervals[i]));
}

void idle_time_add_gaps(struct idle_time *idle, const struct interval *intervals, guint count,
                        const pid_t *launchers, const struct host_history *history)
{
    if (count < 2)
        return;
    if (!idle->delays) {
        idle->delays = g_hash_table_new_full(NULL, NULL, NULL, free_delays);
        idle->around = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    for (guint i = 1; i < count; i++)
        add_gap(idle, &intervals[i], launchers[intervals[i].first]);
    for (guint i = 0; i < history->waits.count; i++)
        add_slice(idle, intervals, count, launchers, &history->waits.slices[i], add_wait);
    for (guint i = 0; i < history->samples.count; i++)
        add_slice(idle, intervals, count, launchers, &history->samples.slices[i], add_sample);
}

struct idle_around idle_time_around(const struct idle_time *idle, uint32_t work)
{
    const struct idle_around *found =
        idle->around ? g_hash_table_lookup(idle->around, GUINT_TO_POINTER(work)) : NULL;
    return found ? *found : (struct idle_around){ 0 };
}

void idle_time_flush_delays(const struct idle_time *idle, pid_t tid, struct cost unsampled,
                            GArray *costs)
{
    const struct delays *delays =
        idle->delays ? g_hash_table_lookup(idle->delays, GINT_TO_POINTER(tid)) : NULL;
    if (!delays)
        return;
    /* The samples may be scaled up by four standard errors of their number. */
    struct stack_time seen = time_by_stack_sum(&delays->stacks);
    int64_t slack_ns = (int64_t)(4 * (double)seen.likely_ns / sqrt((double)seen.samples + 1));
    time_by_stack_divide(&delays->stacks, delays->total_ns, slack_ns, unsampled, costs);
}

void idle_time_clear(struct idle_time *idle)
{
    g_clear_pointer(&idle->delays, g_hash_table_unref);
    g_clear_pointer(&idle->around, g_hash_table_unref);
    idle->total_ns = 0;
}
