#include "record/collect/gpu/interval_union.h"

#include "record/clock.h"

#include <math.h>

static int by_start(const void *first, const void *second)
{
    const struct interval *a = first, *b = second;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void merge(struct interval_union *set)
{
    if (!set->needs_merging)
        return;
    g_array_sort(set->recent, by_start);
    struct interval *all = (struct interval *)set->recent->data;
    guint count = 0;
    for (guint i = 0; i < set->recent->len; i++) {
        if (count == 0 || all[i].start_ns > all[count - 1].end_ns) {
            all[count++] = all[i];
        } else if (all[i].end_ns > all[count - 1].end_ns) {
            all[count - 1].end_ns = all[i].end_ns;
            all[count - 1].last = all[i].last;
        }
    }
    g_array_set_size(set->recent, count);
    set->needs_merging = false;
}

static int64_t length_ns(const GArray *intervals, guint count)
{
    int64_t sum_ns = 0;
    for (const struct interval *at = (struct interval *)intervals->data; count-- > 0; at++)
        sum_ns += at->end_ns - at->start_ns;
    return sum_ns;
}

guint interval_union_add(struct interval_union *set, struct interval interval)
{
    if (!set->recent)
        set->recent = g_array_new(false, false, sizeof(struct interval));
    GArray *recent = set->recent;
    set->is_unknown |= interval.start_ns < set->folded_until_ns;
    if (recent->len > 0)
        set->needs_merging |=
            interval.start_ns <= g_array_index(recent, struct interval, recent->len - 1).end_ns;
    g_array_append_val(recent, interval);
    if (recent->len < 2 * INTERVAL_UNION_RECENT)
        return 0;
    merge(set);
    return recent->len - MIN(recent->len, INTERVAL_UNION_RECENT);
}

const struct interval *interval_union_recent(struct interval_union *set, guint *count)
{
    merge(set);
    *count = set->recent ? set->recent->len : 0;
    return set->recent ? (const struct interval *)set->recent->data : NULL;
}

void interval_union_fold(struct interval_union *set, guint count)
{
    set->folded_ns += length_ns(set->recent, count);
    set->folded_until_ns = g_array_index(set->recent, struct interval, count).start_ns;
    g_array_remove_range(set->recent, 0, count);
}

double interval_union_length_s(struct interval_union *set)
{
    if (set->is_unknown || !set->recent)
        return set->is_unknown ? NAN : 0;
    merge(set);
    return clock_seconds(set->folded_ns + length_ns(set->recent, set->recent->len));
}

void interval_union_clear(struct interval_union *set)
{
    g_clear_pointer(&set->recent, g_array_unref);
    *set = (struct interval_union){ 0 };
}
