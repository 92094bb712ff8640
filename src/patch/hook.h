/* hook: plans the patches that send every call of a few functions to handlers in the runtime. The
 * function's entry is patched, so calls from inside its own library are caught too. A handler can
 * still run the original function, through hook_original(). */
#pragma once

#include "patch/hook_bypass.h"
#include "patch/plan.h"

/* Returns a plan that hooks the `count` addresses in `functions`. Link it with one handler for
 * each, in the same order. An address that is 0, is repeated or cannot be hooked is skipped. Only
 * these functions are decoded, so this is fast.
 *
 * `bypasses` is NULL, or has an element for each function. A bypass only saves time, and may be
 * ignored. It runs a copy of much of the function, so it misses any other patch there. */
struct plan *hook_plan(struct binary *binary, const uint64_t *functions,
                       const struct hook_bypass *bypasses, size_t count);
/* Returns whether function `i` is hooked. If so, sets `area_offset` to the code in the area that
 * behaves as the original function. */
bool hook_original(const struct plan *plan, size_t i, uint32_t *area_offset);
