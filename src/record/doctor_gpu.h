/* doctor_gpu: checks whether GPU work can be recorded on this machine. Each function returns a
 * description of what works, which the caller frees, or NULL with *err set. */
#pragma once

#include <glib.h>

char *doctor_check_cuda(GError **err);
char *doctor_check_opencl(GError **err);
