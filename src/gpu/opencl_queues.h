/* opencl_queues: the commands that each queue has not been seen to finish. They are collected
 * during the program's own later calls, since some drivers are slow to run a completion callback.
 */
#pragma once

#include "gpu/outbox.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

extern cl_icd_dispatch opencl; /* The layer below. */

void queues_add(cl_command_queue handle, bool hides_profiling);
/* Whether only tare has asked for the queue's commands to be timed. */
bool queues_hide_profiling(cl_command_queue handle);
/* Takes over a reference to the event. The launch ended at returned_ns. */
void queues_expect(cl_command_queue handle, cl_event event, struct gpu_message work,
                   const char *name, uint64_t returned_ns);
void queues_collect(void);
