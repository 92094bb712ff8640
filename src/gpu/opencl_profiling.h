/* opencl_profiling: turns profiling on for every command queue, and hides that from a program that
 * did not ask for it. Each function wraps the OpenCL function of the same name. */
#pragma once

#include "gpu/opencl_queues.h"

cl_command_queue on_clCreateCommandQueue(cl_context context, cl_device_id device,
                                         cl_command_queue_properties flags, cl_int *status);
cl_command_queue on_clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                       const cl_queue_properties *list,
                                                       cl_int *status);
cl_int on_clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room,
                                void *value, size_t *size);
cl_int on_clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                                  size_t *size);
