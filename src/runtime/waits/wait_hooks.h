/* wait_hooks: the handlers of the WAIT rows in channel/hooks.h. Each calls the original function
 * with the same arguments and returns its result. Where there is nothing to note, that is a tail
 * call. */
#pragma once

#include "runtime/hooks.h"

/* Every hooked function takes at most six integers or pointers, and returns one. */
typedef long wait_function(long, long, long, long, long, long);

#define DECLARE_WAIT_HOOK(name, ...) wait_function waits_on_##name;
WAIT_HOOKS(DECLARE_WAIT_HOOK)

static inline wait_function *wait_original(enum hook hook)
{
    return (wait_function *)hooks_originals[hook];
}

/* Handles syscall(SYS_futex, ...), which the C++ and Rust libraries and many others use. */
long waits_on_futex(long addr, long operation, long value, long d, long e, long f);
/* Call these as a thread and as a process ends, for those who wait for that. */
void waits_before_thread_end(void);
void waits_before_exit(void);
