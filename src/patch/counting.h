/* counting: plans a counter at the entry of each function. */
#pragma once

#include "patch/detour.h"

struct counting_options {
    /* Functions that are hooked: their first bytes and the calls to them must stay as they are. */
    const uint64_t *hooked;
    size_t hooked_count;
    const char *cache_dir; /* Where slow plans are kept for the next run, or NULL. */
    bool arcs;
    /* Whether to time the function with this symbol; NULL for none. With either of these, linking
     * needs a handler for each trampoline_call. */
    bool (*is_timed)(void *context, const char *symbol);
    void *context;
    const GArray *kept; /* Of kept_code, or NULL. */
};

/* Fails, with a clause such as "it is Go code", if the binary cannot be counted at all. */
struct plan *counting_plan(struct binary *binary, const struct counting_options *options,
                           GError **err);

struct counted_function {
    uint32_t addr;
    uint32_t refusal; /* 0 if it is counted exactly. */
};

/* Every function of the binary, by rising address. Function i counts in 64-bit counter i. */
const struct counted_function *counting_functions(const struct plan *plan, size_t *count);

/* With arcs, the calls that one function makes directly to another have a counter of their own
 * instead. Those counters follow the functions'. */
struct counted_pair {
    uint32_t caller_addr;
    uint32_t callee; /* Its place among the functions. */
};

const struct counted_pair *counting_pairs(const struct plan *plan, size_t *count);
size_t counting_counter_count(const struct plan *plan);
/* A clause for the user, such as "a branch leads into its first bytes". */
const char *counting_refusal_text(uint32_t refusal);
