#include "runtime/waits/paused_call.h"

#include "runtime/sampling/sampler.h"
#include "runtime/waits/wait_hooks.h"
#include "runtime/waits/wakeups.h"

long paused_call(long a, long b, long c, long d, long e, long f, long g, void *function)
{
    if (wakeups_thread())
        sampler_pause(current_thread);
    long result = wait_call(a, b, c, d, e, f, g, function);
    /* A signal handler may have forked or installed a seccomp filter meanwhile. */
    if (wakeups_thread())
        sampler_resume(current_thread);
    return result;
}

#define DEFINE(name, module, symbol, role)                                                         \
    long waits_on_##name(long a, long b, long c, long d, long e, long f)                           \
    {                                                                                              \
        return role(a, b, c, d, e, f, 0, wait_original(HOOK_##name));                              \
    }
SLEEP_HOOKS(DEFINE)
