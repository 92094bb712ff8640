/* frame_rules: finds the rule of a frame on x86-64, in the unwind tables of the loaded modules.
 *
 * This is the only place where the runtime reads such tables. Asking the recorder instead would
 * make the program wait at every new caller of a system call. It understands only the plain rules
 * that compilers write, and takes no lock. */
#pragma once

#include "channel/syscall_tree.h"

/* Carries out COMMAND_FRAME_INDEX. Only one thread at a time may call it. */
void frame_rules_add_index(const struct frame_index *index);
/* Returns the index of the module that holds `addr`, or NULL if the recorder has sent none. */
const struct frame_index *frame_rules_find_index(uint64_t addr);
/* Returns the rule for the instruction at `addr`, or all zeros if it has no plain one. */
struct frame_rule frame_rules_at(const struct frame_index *index, uint64_t addr);
