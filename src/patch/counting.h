/* counting: plans the patches that count the calls of every function in a binary. patch/plan.h has
 * an overview of the patcher, and x86_64/entry_plan.h describes the method. */
#pragma once

#include "patch/counted.h"
#include "patch/counting_options.h"

/* Returns a plan for `binary`, from the cache if possible. The caller frees it. If the binary
 * cannot be counted at all, returns NULL and sets `err` to a clause such as "it is Go code". */
struct plan *counting_plan(struct binary *binary, const struct counting_options *options,
                           GError **err);
