/* runtime_warnings: turns the problems that a process's runtime has reported into notes for the
 * user, and makes the counts that they have spoilt unknown. */
#pragma once

#include "record/target/process.h"

void troubles_note(const struct subject *subject, struct ledger *ledger);
