/* hook: plans to lead every call of a few functions, from anywhere, to the runtime. */
#pragma once

#include "patch/plan.h"

/* Decodes only these functions. One that is 0 or cannot be hooked is left alone. */
struct plan *hook_plan(struct binary *binary, const uint64_t *functions, size_t count);
/* Whether function i is hooked, and if so the offset in the area of code that does what it did. */
bool hook_original(const struct plan *plan, size_t i, uint32_t *area_offset);
