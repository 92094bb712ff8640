/* counted: reads from a counting plan which function each counter belongs to, and why some
 * functions have no count. */
#pragma once

#include "patch/plan.h"

struct counted_function {
    uint32_t addr;
    uint32_t refusal; /* Why it is not counted, or 0 if it is. See counting_refusal_text(). */
};

/* Returns every function of the binary in address order, and sets `count`. Function i uses the
 * 64-bit counter i. The array belongs to `plan`. */
const struct counted_function *counting_functions(const struct plan *plan, size_t *count);

/* With arcs, the direct calls from one function to another use a counter for that pair, and not the
 * callee's own. The counters of the pairs follow those of the functions. */
struct counted_pair {
    uint32_t caller_addr;
    uint32_t callee; /* An index into counting_functions(). */
};

/* Returns the pairs in the order of their counters, and sets `count`. They belong to `plan`. */
const struct counted_pair *counting_pairs(const struct plan *plan, size_t *count);
/* Returns the number of counters that `plan` uses: one for each function and each pair. */
size_t counting_counter_count(const struct plan *plan);
/* Returns a static clause that explains `refusal` to the user, such as "a branch leads into its
 * first bytes". Returns NULL for 0. */
const char *counting_refusal_text(uint32_t refusal);
