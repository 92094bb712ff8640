/* summary_tables: the summary's tables. Each starts with an empty line, or prints nothing if it has
 * no rows. `functions` holds struct flat_row, ordered by CPU time. */
#pragma once

#include "analysis/scope.h"
#include "report/text/text.h"

/* Prints the functions with the most CPU time. */
void summary_print_cpu(FILE *out, const struct style *style, const struct scope *scope,
                       const GArray *functions);
/* Prints the most called functions, for a run with too few samples to rank them by time. */
void summary_print_calls(FILE *out, const struct style *style, const struct profile *profile,
                         const GArray *functions);
/* Prints the longest waits. */
void summary_print_waits(FILE *out, const struct style *style, const struct scope *scope);
