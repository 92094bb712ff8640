/* gs_base: each thread finds its counters by the GS base. A program that wants the base for itself
 * gets it, and its calls are no longer counted. */
#pragma once

#include "runtime/syscalls.h"

struct interception gs_base_on_arch_prctl(int code, uint64_t *argument);
/* The calling thread is about to run rdgsbase or wrgsbase. */
void gs_base_before_instruction(void);
