/* gs_base: each thread finds its counters through the GS segment's base. If the program wants that
 * base for itself, the runtime gives it up, and stops counting calls in the process. */
#pragma once

#include "runtime/interception.h"

#include <stdint.h>

/* Handles the arch_prctl system call. While the base is ours, the program reads it as 0. */
struct interception gs_base_on_arch_prctl(int code, uint64_t *argument);
/* Call this just before the thread runs the program's rdgsbase or wrgsbase. */
void gs_base_before_instruction(void);
