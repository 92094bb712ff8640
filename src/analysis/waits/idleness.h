/* idleness: tells the waits that hold a program up from those that only pass the time. */
#pragma once

#include "analysis/scope.h"

/* Those of a thread that hardly computes, and lives beside others that are at work. */
enum { IDLE_IN_SLEEP = 1, IDLE_IN_IO = 2, IDLE_HARDLY_COMPUTES = 4 };

/* Those flags, for each thread. The caller frees them. */
uint8_t *idleness_of_threads(const struct scope *scope);
/* Whether a blocked thread was waiting for the program's other threads or processes, for work, or
 * on the side. */
bool idleness_is_idle(const struct profile *profile, const uint8_t *threads,
                      const struct cost *cost);
/* A bare futex may be a library's own lock, or how its pool waits for work. */
bool idleness_is_in_doubt(const struct wait *wait);
