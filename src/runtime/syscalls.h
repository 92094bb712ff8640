/* syscalls: the single handler for the system calls that the runtime must see, whether they come
 * from a libc wrapper, from syscall() or from an instruction in the program's own code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct interception {
    bool is_done; /* The handler has made the call. If false, the caller must make it, unchanged. */
    long result;  /* The kernel's result, which is minus the error number on failure. */
};

#define NOT_INTERCEPTED ((struct interception){ false, 0 })

static inline struct interception intercepted(long result)
{
    return (struct interception){ true, result };
}

/* Handles the system call `number` with its six arguments, and leaves errno unchanged. It ignores
 * any call that channel/watched_calls.h does not list. */
struct interception syscalls_intercept(long number, long a, long b, long c, long d, long e, long f);
