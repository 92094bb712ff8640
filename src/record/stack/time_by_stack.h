/* time_by_stack: adds up where one thread was seen, by stack and wait, for one measure. The kernel
 * knows the total time, and the samples only divide it. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

/* All zeros is an empty table. */
struct time_by_stack {
    struct interner keys; /* Pairs of a node and a wait, numbered as the entries are. */
    GArray *entries;
};

struct stack_time {
    /* Time that is known to belong here, or that unbiased samples have put here. */
    int64_t certain_ns;
    /* Time that is a rougher estimate, and is the first to be adjusted to fit the total. */
    int64_t likely_ns;
    int64_t samples;
};

void time_by_stack_clear(struct time_by_stack *times);
/* Returns the entry for `node` and `wait`, which starts as zeros. It is valid until the next
 * call. */
struct stack_time *time_by_stack_at(struct time_by_stack *times, uint32_t node, int32_t wait);
struct stack_time time_by_stack_sum(const struct time_by_stack *times);

/* The factors by which certain and likely time are multiplied. */
struct time_scale {
    double certain, likely;
};

/* Returns the factors that turn `sum` into `given`. */
struct time_scale time_scale_to(struct stack_time sum, struct stack_time given);
/* Appends a cost for each entry, multiplied by `scale`, with the thread and measure of `cost`. */
void time_by_stack_append(const struct time_by_stack *times, struct time_scale scale,
                          struct cost cost, GArray *costs);
/* Appends costs that add up to total_ns, with the thread and measure of `rest`. Likely time is
 * scaled to fit, unless it would have to grow by more than slack_ns. Then the gap goes to
 * `rest`. */
void time_by_stack_divide(const struct time_by_stack *times, int64_t total_ns, int64_t slack_ns,
                          struct cost rest, GArray *costs);
