/* counter_slots: which function each of a process's counters belongs to. */
#pragma once

#include "record/target/process.h"

/* Gives the image a block of counters, which it keeps if it is loaded again, and sets *number to
 * the block's place in counter_blocks. Fails if none are left. */
bool counter_slots_allot(struct traced_process *process, struct module_file *module,
                         uint32_t *number);
void counter_slots_inherit(struct traced_process *child, const struct traced_process *parent);
/* The site of the function whose entry has this counter. Fails for any other number. */
bool counter_slots_site_of(const struct traced_process *process, uint64_t counter, uint32_t *site);
