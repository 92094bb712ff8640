/* summary_tables: the summary's tables. Each starts with an empty line, or prints nothing if it has
 * no rows. `functions` holds struct flat_row, ordered by CPU time. */
#pragma once

#include "analysis/scope.h"
#include "report/text/text.h"

void summary_print_cpu(FILE *out, const struct style *style, const struct scope *scope,
                       const GArray *functions);
void summary_print_calls(FILE *out, const struct style *style, const struct profile *profile,
                         const GArray *functions);
void summary_print_waits(FILE *out, const struct style *style, const struct scope *scope);
