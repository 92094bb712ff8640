/* Timing calls needs entry trampolines, which AArch64 does not have, so these do nothing. */
#include "runtime/timing.h"

bool timing_start(void)
{
    return true;
}

void timing_set_unwinder(enum unwinder unwinder)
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
