/* gpu_idle: says which code kept the devices waiting, and finds the usual causes of that. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"

/* The idle time that one function of the user's is responsible for. */
struct gpu_idle_row {
    struct location
        location; /* Its line with the most idle time. Unsampled time has no function. */
    double idle;
    /* The parts of that in which its thread was blocked, and in which its launches were on their
     * way to the device. */
    double waiting, launching;
};

/* Returns an array of struct gpu_idle_row, with the most idle time first. */
GArray *gpu_idle_rows(const struct scope *scope);
/* Returns the function in which other threads were for most of the time that `function` was
 * blocked, as the holders of its waits. The location has no function if none stands out. */
struct location gpu_idle_waited_for(const struct scope *scope, int32_t function);

/* Common ways in which a program leaves a device idle. docs/gpu.md explains each. */
enum gpu_cause {
    GPU_CAUSE_SYNCHRONOUS_COPY,
    GPU_CAUSE_PAGEABLE_COPY,
    GPU_CAUSE_SYNCHRONOUS_PAGEABLE_COPY,
    GPU_CAUSE_SHORT_KERNEL,
    GPU_CAUSE_NONE,
};

/* The work of one name that one line launches in a way that is known to leave a device idle. */
struct gpu_cause_row {
    struct location location;
    enum gpu_cause cause;
    const char *cause_name, *name, *where;
    /* The latency of its launches, and for a synchronous copy also the time from its end until the
     * next launch. No idle time is in two rows. */
    double idle;
    double calls, total; /* The work itself, on the device. */
};

/* Returns an array of struct gpu_cause_row, with the most idle time first. */
GArray *gpu_cause_rows(const struct scope *scope);
