/* machine: what each architecture supplies for linking and for hooks, beside plan_reach(). */
#pragma once

#include "patch/plan_builder.h"

/* Moves what a 32-bit field refers to, relative to the field, by so many bytes. */
void machine_move_target(uint8_t *field, int64_t distance_bytes);

struct hook_request {
    uint64_t addr, index;
    const uint8_t *bytes;
    size_t size_bytes;      /* Of the function. */
    size_t available_bytes; /* From addr to the next function that is known, or more. */
};

/* Returns the offset in the area of code that does what the function did. If the function cannot
 * be hooked, returns 0 and leaves the plan as it was. */
uint32_t machine_hook(struct plan *plan, const struct hook_request *request);
