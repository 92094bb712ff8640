/* function_table: makes a profile's rows for modules and functions, each once, as sites ask for
 * them. */
#pragma once

#include "profile/profile.h"
#include "record/finalize/symbolizer.h"

struct function_table;
struct function_table *function_table_new(struct profile *profile, struct symbolizer *symbolizer);
/* Adds what is left: the counted modules, the functions refused in them, and notes on modules. */
void function_table_finish(struct function_table *functions);

int32_t function_table_at(struct function_table *functions, const struct named_site *site);
int32_t function_table_inlined(struct function_table *functions, uint32_t module_id,
                               const struct source_frame *frame);
