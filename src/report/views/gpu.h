/* gpu: the columns of the GPU views, and the sentences that sum them up. */
#pragma once

#include "report/table/view.h"

extern const struct column gpu_columns[], gpu_host_columns[], gpu_device_columns[],
    gpu_cause_columns[];

/* Prints how busy each device was, and how long the host spent in calls of CUDA and OpenCL. If the
 * devices were idle for a large part of the run, it also says what they waited for. Prints nothing
 * for a profile without GPU work. */
void gpu_print_overview(FILE *out, const struct style *style, const struct scope *scope,
                        const char *indent);
/* Prints the same sentences with a GPU view, or else a hint about how GPU work is recorded. */
void gpu_remark(FILE *out, const struct style *style, const struct scope *scope);
