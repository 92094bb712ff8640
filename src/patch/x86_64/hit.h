/* hit: the call from a detour to the runtime (see channel/detour.h). Each stands for being at addr,
 * and needs the slots of prelude_put_slots(). */
#pragma once

#include "channel/detour.h"
#include "patch/plan_builder.h"

/* description is the offset in the area of the probe's struct detour. */
void hit_emit_probe(struct plan *plan, uint64_t addr, uint32_t description);
void hit_emit_intercept(struct plan *plan, uint64_t addr, enum detour_intercept kind);
