/* process_ticks: a process's CPU time as the kernel's ticks have counted it. */
#pragma once

#include "record/clock.h"

#include <sys/types.h>

struct process_ticks {
    int64_t all_ns, user_ns;
};

/* These are the kernel's CPUCLOCK_PROF and CPUCLOCK_VIRT, for which libc has no names. */
static inline struct process_ticks process_ticks_of(pid_t pid)
{
    clockid_t clock = (clockid_t)(~(unsigned)pid << 3);
    return (struct process_ticks){ clock_ns(clock), clock_ns(clock | 1) };
}
