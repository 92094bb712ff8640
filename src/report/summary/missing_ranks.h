/* missing_ranks: sentences that name the ranks that are missing, were killed, failed or are
 * unfinished, and those that did not record a metric. */
#pragma once

#include "analysis/scope.h"
#include "report/text/text.h"

/* Returns the sentences about ranks that are missing or ended badly, in an array that owns them. */
GPtrArray *missing_ranks_of(const struct profile *profile);
/* Prints those sentences. */
void missing_ranks_print(FILE *out, const struct style *style, const struct profile *profile);
/* Names the scope's ranks that did not record `metric`. Prints nothing if there are none. */
void missing_ranks_print_without(FILE *out, const struct style *style, const struct scope *scope,
                                 const struct measure *metric);
