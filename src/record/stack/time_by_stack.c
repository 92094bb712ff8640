#include "record/stack/time_by_stack.h"

#include "record/clock.h"

void time_by_stack_clear(struct time_by_stack *times)
{
    interner_clear(&times->keys);
    g_clear_pointer(&times->entries, g_array_unref);
}

struct stack_time *time_by_stack_at(struct time_by_stack *times, uint32_t node, int32_t wait)
{
    if (!times->entries)
        times->entries = g_array_new(false, true, sizeof(struct stack_time));
    uint32_t number = interner_add(&times->keys, interner_pair(node, (uint32_t)wait));
    if (number == times->entries->len)
        g_array_set_size(times->entries, number + 1);
    return &g_array_index(times->entries, struct stack_time, number);
}

struct stack_time time_by_stack_sum(const struct time_by_stack *times)
{
    struct stack_time sum = { 0 };
    for (uint32_t i = 0; i < times->keys.count; i++) {
        const struct stack_time *entry = &g_array_index(times->entries, struct stack_time, i);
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

struct time_scale time_scale_to(struct stack_time sum, struct stack_time given)
{
    return (struct time_scale){ ratio(given.certain_ns, sum.certain_ns),
                                ratio(given.likely_ns, sum.likely_ns) };
}

void time_by_stack_append(const struct time_by_stack *times, struct time_scale scale,
                          struct cost cost, GArray *costs)
{
    for (uint32_t i = 0; i < times->keys.count; i++) {
        const struct stack_time *entry = &g_array_index(times->entries, struct stack_time, i);
        cost.node = (int32_t)(times->keys.keys[i] >> 32);
        cost.wait = (int32_t)times->keys.keys[i];
        cost.samples = entry->samples;
        cost.value = clock_seconds(entry->certain_ns) * scale.certain +
                     clock_seconds(entry->likely_ns) * scale.likely;
        if (cost.value > 0)
            g_array_append_val(costs, cost);
    }
}

void time_by_stack_divide(const struct time_by_stack *times, int64_t total_ns, int64_t slack_ns,
                          struct cost rest, GArray *costs)
{
    struct stack_time sum = time_by_stack_sum(times),
                      given = { MIN(sum.certain_ns, total_ns), 0, 0 };
    given.likely_ns = total_ns - given.certain_ns;
    if (sum.likely_ns == 0 || given.likely_ns > sum.likely_ns + slack_ns)
        given.likely_ns = sum.likely_ns;
    time_by_stack_append(times, time_scale_to(sum, given), rest, costs);
    rest.value = clock_seconds(total_ns - given.certain_ns - given.likely_ns);
    if (rest.value > 0)
        g_array_append_val(costs, rest);
}
