/* paused_call: keeps the sampling signal from cutting a wait short under gVisor.
 *
 * Linux raises a CPU timer's signal on the thread's way back to user mode. gVisor raises it from
 * another thread, a moment later, by when the thread may have blocked. Sleeps and polls would then
 * fail with EINTR, and long writes would be cut short. So the hooks of such calls stop the timer
 * for the length of the call. They do nothing else, since no critical path is recorded there. */
#pragma once

#include "runtime/runtime.h"

static inline bool paused_call_is_needed(void)
{
    return __builtin_expect(runtime.settings.sampling.interrupts_waits, false);
}

/* Calls `function` with the other arguments, while the thread's timer is stopped. */
long paused_call(long a, long b, long c, long d, long e, long f, long g, void *function);
