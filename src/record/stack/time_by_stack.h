/* time_by_stack: where one thread was seen, for one measure. The kernel knows the total; samples
 * only divide it. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

/* All zeros is an empty tally. */
struct time_by_stack {
    struct interner keys; /* The node and the wait. */
    GArray *entries;
};

struct stack_time {
    int64_t certain_ns; /* The thread was there at both ends, and did not run between. */
    int64_t likely_ns;
    int64_t samples;
};

void time_by_stack_clear(struct time_by_stack *times);
struct stack_time *time_by_stack_at(struct time_by_stack *times, uint32_t node, int32_t wait);
struct stack_time time_by_stack_sum(const struct time_by_stack *times);

/* What the two kinds of time in a tally are multiplied by. */
struct time_scale {
    double certain, likely;
};

struct time_scale time_scale_to(struct stack_time sum, struct stack_time given);
/* Appends a cost for each entry. Its thread and measure are those of the cost that is given. */
void time_by_stack_append(const struct time_by_stack *times, struct time_scale scale,
                          struct cost cost, GArray *costs);
/* Appends costs, like the one given, that add up to total_ns. Likely time is scaled to fit, but up
 * by no more than slack_ns: a larger gap is left to the given cost's own node. */
void time_by_stack_divide(const struct time_by_stack *times, int64_t total_ns, int64_t slack_ns,
                          struct cost rest, GArray *costs);
