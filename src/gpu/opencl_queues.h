/* opencl_queues: tracks each queue's commands until they finish, and then reports their times. Any
 * thread may call these functions.
 *
 * A command is reported by its completion callback, or by the program's next wait if that comes
 * first. Both are needed: a driver may run the callback long after the wait has returned, and PoCL
 * never runs it for a command that fails. */
#pragma once

#include "gpu/gpu_writer.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

extern cl_icd_dispatch opencl; /* The functions of the next layer, or of the driver. */

/* Starts to track a queue that has just been created. */
void queues_add(cl_command_queue handle);
/* Tracks a command that has just been enqueued, and takes over one reference to its event. `name`
 * is copied. returned_ns is when the call that enqueued it returned. */
void queues_expect(cl_command_queue handle, cl_event event, struct gpu_message work,
                   const char *name, uint64_t returned_ns);
/* Reports the commands that have finished, on all queues. It does not wait for the others. */
void queues_report_finished(void);
/* Reports finished commands for the last time, before the drivers are shut down or unloaded. It
 * runs at exit unless it has been called before. */
void queues_end(void);
