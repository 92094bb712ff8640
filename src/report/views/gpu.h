/* gpu: the views of GPU work, and the sentences that sum it up. */
#pragma once

#include "report/table/view.h"

extern const struct column gpu_columns[], gpu_host_columns[], gpu_device_columns[];

/* Prints how busy each device was, and the host's time in calls to it, if there was GPU work. */
void gpu_print_overview(FILE *out, const struct style *style, const struct scope *scope,
                        const char *indent);
void gpu_remark(FILE *out, const struct style *style, const struct scope *scope);
