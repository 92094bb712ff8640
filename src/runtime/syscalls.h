/* syscalls: the one handler for the system calls that concern the runtime, whether they come
 * through libc's wrapper, through syscall() or from an instruction of the program's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct interception {
    bool is_done; /* Otherwise the caller is still to make the call, unchanged. */
    long result;  /* As the kernel gives it: minus the error number on failure. */
};

#define NOT_INTERCEPTED ((struct interception){ false, 0 })

static inline struct interception intercepted(long result)
{
    return (struct interception){ true, result };
}

/* Leaves errno as it was. channel/watched_calls.h lists the numbers that it acts on. */
struct interception syscalls_intercept(long number, long a, long b, long c, long d, long e, long f);
