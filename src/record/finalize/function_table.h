/* function_table: adds modules and functions to a profile, each once, as sites refer to them. */
#pragma once

#include "profile/profile.h"
#include "record/finalize/symbolizer.h"

struct function_table;
struct function_table *function_table_new(struct profile *profile, struct symbolizer *symbolizer);
/* Adds the counted modules that no site referred to, and their functions that could not be counted.
 * Then it frees the table. */
void function_table_finish(struct function_table *functions);

/* Returns the profile's row for the function that contains `site`. */
int32_t function_table_at(struct function_table *functions, const struct named_site *site);
/* Returns the profile's row for the inlined function of `frame`, in the given module. */
int32_t function_table_inlined(struct function_table *functions, uint32_t module_id,
                               const struct source_frame *frame);
