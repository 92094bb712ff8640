/* opencl_queues: the commands that each queue has not been seen to finish. Each is reported by its
 * completion callback, or by the program's next wait if that comes first: a driver may run the
 * callback long after the wait has returned, and PoCL never runs it for a command that fails. */
#pragma once

#include "gpu/gpu_writer.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

extern cl_icd_dispatch opencl; /* The layer below. */

void queues_add(cl_command_queue handle);
/* Takes over a reference to the event. The launch ended at returned_ns. */
void queues_expect(cl_command_queue handle, cl_event event, struct gpu_message work,
                   const char *name, uint64_t returned_ns);
void queues_collect(void);
