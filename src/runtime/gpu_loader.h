/* gpu_loader: makes CUDA, NVTX and OpenCL load the GPU tracer (src/gpu). Each of them asks getenv()
 * for the path of a tool to load. The runtime hooks getenv() and answers with the tracer's path, so
 * the environment itself stays unchanged. */
#pragma once

/* The hook of getenv(). For any other variable, it returns libc's answer. */
char *gpu_loader_on_getenv(const char *name);
