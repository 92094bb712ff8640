/* lock_state: finds the code that runs under a lock, or only once. A step counts as locked if at
 * least one path to it takes a lock and does not release it. We never ask which lock that is. */
#pragma once

#include "statics/native/cfg.h"

/* Sets `protection` in every call and every routine of `all`, which is indexed by the routines'
 * numbers. A routine that only wraps a lock or an unlock gets that `effect`. */
void lock_state_spread(const GPtrArray *all);
/* Returns the protection that a routine's own code gives to one of its steps. What its callers give
 * it is in the routine's `protection`. */
unsigned lock_state_at(struct cfg *cfg, uint32_t index);
