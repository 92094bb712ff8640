/* prelude: what a trace does before the function's own instructions. */
#pragma once

#include "patch/plan_builder.h"

/* The addresses that the two calls below go through. They must begin the area. */
void prelude_put_slots(struct plan *plan);
/* Each of these stands for being at addr, a function's first instruction. */
void prelude_count(struct plan *plan, uint64_t addr, size_t counter);
void prelude_count_caller(struct plan *plan, uint64_t addr, size_t counter); /* channel/arcs.h */
void prelude_time(struct plan *plan, uint64_t addr, size_t counter);         /* channel/timing.h */
/* For an entry that is a call rather than a jump. */
void prelude_drop_return_address(struct plan *plan, uint64_t addr);

/* Whether the function still works when it returns to a stub. */
bool prelude_can_time(const char *name);
