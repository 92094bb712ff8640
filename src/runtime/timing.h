/* timing: times each call of the chosen functions (see channel/timing.h). */
#pragma once

#include "channel/timing.h"

#include <stdbool.h>
#include <stdint.h>

/* Once the settings are known, and before any timed code runs. */
bool timing_start(void);
void timing_expect(enum unwinder unwinder);
/* On a thread that has just got its slot. */
void timing_begin_thread(uint32_t slot, void *counters);
/* In a forked child, whose open calls were counted by its parent. */
void timing_leave_parent(void);
