/* gpu_loader: leads CUDA, NVTX and OpenCL to tare's collector. Each looks for it with getenv, so
 * the runtime answers in that call's place, and the environment stays as the program has it. */
#pragma once

#include <stdint.h>

char *gpu_loader_on_getenv(const char *name);
/* Maps the ring, whose descriptor comes next. Returns 0 or minus an error number. */
int64_t gpu_loader_attach(int socket);
void gpu_loader_leave_parent(void);
