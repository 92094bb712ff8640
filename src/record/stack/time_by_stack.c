#include "record/stack/time_by_stack.h"

#include "record/clock.h"

void tally_clear(struct tally *tally)
{
    index_clear(&tally->places);
    g_clear_pointer(&tally->entries, g_array_unref);
}

struct tally_entry *tally_at(struct tally *tally, uint32_t node, int32_t wait)
{
    if (!tally->entries)
        tally->entries = g_array_new(false, true, sizeof(struct tally_entry));
    uint32_t place = index_add(&tally->places, index_pair(node, (uint32_t)wait));
    if (place == tally->entries->len)
        g_array_set_size(tally->entries, place + 1);
    return &g_array_index(tally->entries, struct tally_entry, place);
}

struct tally_entry tally_sum(const struct tally *tally)
{
    struct tally_entry sum = { 0 };
    for (uint32_t i = 0; i < tally->places.count; i++) {
        const struct tally_entry *entry = &g_array_index(tally->entries, struct tally_entry, i);
        sum.certain_ns += entry->certain_ns;
        sum.likely_ns += entry->likely_ns;
        sum.samples += entry->samples;
    }
    return sum;
}

static double ratio(int64_t given_ns, int64_t sum_ns)
{
    return sum_ns > 0 ? (double)given_ns / (double)sum_ns : 0;
}

struct tally_scale tally_scale_to(struct tally_entry sum, struct tally_entry given)
{
    return (struct tally_scale){ ratio(given.certain_ns, sum.certain_ns),
                                 ratio(given.likely_ns, sum.likely_ns) };
}

void tally_append(const struct tally *tally, struct tally_scale scale, struct cost cost,
                  GArray *costs)
{
    for (uint32_t i = 0; i < tally->places.count; i++) {
        const struct tally_entry *entry = &g_array_index(tally->entries, struct tally_entry, i);
        cost.node = (int32_t)(tally->places.keys[i] >> 32);
        cost.wait = (int32_t)tally->places.keys[i];
        cost.samples = entry->samples;
        cost.value = clock_seconds(entry->certain_ns) * scale.certain +
                     clock_seconds(entry->likely_ns) * scale.likely;
        if (cost.value > 0)
            g_array_append_val(costs, cost);
    }
}

void tally_divide(const struct tally *tally, int64_t total_ns, int64_t slack_ns, struct cost rest,
                  GArray *costs)
{
    struct tally_entry sum = tally_sum(tally), given = { MIN(sum.certain_ns, total_ns), 0, 0 };
    given.likely_ns = total_ns - given.certain_ns;
    if (sum.likely_ns == 0 || given.likely_ns > sum.likely_ns + slack_ns)
        given.likely_ns = sum.likely_ns;
    tally_append(tally, tally_scale_to(sum, given), rest, costs);
    rest.value = clock_seconds(total_ns - given.certain_ns - given.likely_ns);
    if (rest.value > 0)
        g_array_append_val(costs, rest);
}
