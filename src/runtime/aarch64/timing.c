/* Nothing is patched on this processor, so nothing is timed. */
#include "runtime/timing.h"

bool timing_start(void)
{
    return true;
}

void timing_expect(enum unwinder unwinder)
{
    (void)unwinder;
}

void timing_begin_thread(uint32_t slot, void *counters)
{
    (void)slot;
    (void)counters;
}

void timing_leave_parent(void)
{
}
