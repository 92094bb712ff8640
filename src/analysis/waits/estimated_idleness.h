/* estimated_idleness: decides by rules which waits are idle, for a profile without a critical path.
 *
 * A wait for the program's other threads is always idle. Sleep and I/O are idle in a background
 * thread, which is one that hardly computes while other threads are at work. */
#pragma once

#include "analysis/scope.h"

/* What is known of a background thread. Other threads have none of these flags. */
enum { IDLE_IN_SLEEP = 1, IDLE_IN_IO = 2, IDLE_HARDLY_COMPUTES = 4 };

/* Returns the flags of each thread. The caller frees the array. */
uint8_t *idleness_of_threads(const struct scope *scope);
/* Returns whether `cost` is an idle wait. `threads` is the result of idleness_of_threads(). */
bool idleness_is_idle(const struct profile *profile, const uint8_t *threads,
                      const struct cost *cost);
/* Returns whether nothing says what the wait is for. A bare futex, for example, may be a library's
 * own lock or the way that its thread pool waits for work. */
bool idleness_is_in_doubt(const struct wait *wait);
