#include "record/collect/gpu/slice_history.h"

static double expected_survivors(const struct slice_history *history, int64_t threshold_ns)
{
    double count = 0;
    for (guint i = 0; i < history->count; i++)
        count += (double)MIN(history->slices[i].slice.weight_ns, threshold_ns);
    return count / (double)threshold_ns;
}

static void thin(struct slice_history *history)
{
    int64_t threshold_ns = 1000;
    while (expected_survivors(history, threshold_ns) > 0.75 * SLICE_HISTORY_CAPACITY)
        threshold_ns += threshold_ns / 2;
    guint kept = 0;
    for (guint i = 0; i < history->count; i++) {
        struct thread_slice next = history->slices[i];
        if (g_random_double() * (double)threshold_ns >= (double)next.slice.weight_ns)
            continue;
        next.slice.weight_ns = MAX(next.slice.weight_ns, threshold_ns);
        history->slices[kept++] = next;
    }
    history->count = kept;
}

void slice_history_add(struct slice_history *history, pid_t tid, const struct time_slice *slice)
{
    if (!history->slices)
        history->slices = g_new0(struct thread_slice, SLICE_HISTORY_CAPACITY);
    while (history->count == SLICE_HISTORY_CAPACITY)
        thin(history);
    history->slices[history->count++] = (struct thread_slice){ *slice, tid };
}

void slice_history_forget(struct slice_history *history, int64_t before_ns)
{
    guint kept = 0;
    for (guint i = 0; i < history->count; i++)
        if (history->slices[i].slice.end_ns >= before_ns)
            history->slices[kept++] = history->slices[i];
    history->count = kept;
}

void slice_history_clear(struct slice_history *history)
{
    g_free(history->slices);
    *history = (struct slice_history){ 0 };
}
