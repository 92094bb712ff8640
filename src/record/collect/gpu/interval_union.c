#include "record/collect/gpu/interval_union.h"

#include "record/clock.h"

#include <math.h>

struct interval {
    int64_t start_ns, end_ns;
};

static int by_start(const void *first, const void *second)
{
    const struct interval *a = first, *b = second;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void merge(GArray *intervals)
{
    g_array_sort(intervals, by_start);
    struct interval *all = (struct interval *)intervals->data;
    guint count = 0;
    for (guint i = 0; i < intervals->len; i++) {
        if (count && all[i].start_ns <= all[count - 1].end_ns)
            all[count - 1].end_ns = MAX(all[count - 1].end_ns, all[i].end_ns);
        else
            all[count++] = all[i];
    }
    g_array_set_size(intervals, count);
}

static int64_t length_ns(const GArray *intervals, guint count)
{
    int64_t sum_ns = 0;
    for (const struct interval *at = (struct interval *)intervals->data; count-- > 0; at++)
        sum_ns += at->end_ns - at->start_ns;
    return sum_ns;
}

void interval_union_add(struct interval_union *set, int64_t start_ns, int64_t end_ns)
{
    if (!set->recent)
        set->recent = g_array_new(false, false, sizeof(struct interval));
    GArray *recent = set->recent;
    set->is_unknown |= start_ns < set->folded_until_ns;
    g_array_append_val(recent, ((struct interval){ start_ns, end_ns }));
    if (recent->len < 2 * INTERVAL_UNION_RECENT)
        return;
    merge(recent);
    if (recent->len <= INTERVAL_UNION_RECENT)
        return;
    guint count = recent->len - INTERVAL_UNION_RECENT;
    set->folded_ns += length_ns(recent, count);
    set->folded_until_ns = g_array_index(recent, struct interval, count - 1).end_ns;
    g_array_remove_range(recent, 0, count);
}

double interval_union_length_s(struct interval_union *set)
{
    if (set->is_unknown || !set->recent)
        return set->is_unknown ? NAN : 0;
    merge(set->recent);
    return clock_seconds(set->folded_ns + length_ns(set->recent, set->recent->len));
}

void interval_union_clear(struct interval_union *set)
{
    g_clear_pointer(&set->recent, g_array_unref);
    *set = (struct interval_union){ 0 };
}
