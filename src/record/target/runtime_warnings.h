/* runtime_warnings: turns the problems that a process's runtime has reported into notes for the
 * user, and makes the counts that they have spoilt unknown. */
#pragma once

#include "record/target/process.h"

void runtime_warnings_note(const struct traced_process *process, struct raw_profile *raw);
