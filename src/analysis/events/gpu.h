/* gpu: what devices did, who asked for it, and what the host spent on them. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"
#include "analysis/stats/spread.h"

enum { GPU_MAX_LAUNCHERS = 8 };

struct gpu_row {
    struct location location; /* Of its heaviest launch or call. */
    const char *name, *kind;
    const char *launched_from[GPU_MAX_LAUNCHERS + 1]; /* Heaviest first, up to a NULL. */
    int32_t device, stream;                           /* The stream, grid and block are unknown */
    const char *grid, *block;                         /* unless all its launches have the same. */
    double calls, untimed, total, share, bytes, bandwidth;
    /* Calls that the recording saw only a part of, and that part. They are in calls and total. */
    double partial, partial_total;
    struct spread per_call;
};

/* All three are of gpu_row, by total. One for each kernel, copy or fill on each device; */
GArray *gpu_rows(const struct scope *scope);
/* the same, apart by place, stream and shape; */
GArray *gpu_launch_rows(const struct scope *scope);
/* and one for each function of CUDA or OpenCL that each function has called. */
GArray *gpu_host_rows(const struct scope *scope);

struct gpu_device_row {
    int32_t device;
    const char *interface, *name;
    /* With any work in progress, summed over processes. Unknown for some of a process's threads. */
    double busy, processes;
    double share; /* Unknown for several processes, whose work may overlap. */
    bool is_incomplete;
    double kernels, copies, fills, copied_bytes;
};

GArray *gpu_device_rows(const struct scope *scope);
/* Whether the recording missed some work or its time, so that sums are lower bounds. */
bool gpu_is_incomplete(const struct profile *profile);
double gpu_seconds(const struct scope *scope, enum gpu_kind kind);
