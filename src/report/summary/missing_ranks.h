/* missing_ranks: sentences that name the ranks that are missing, were killed, failed or are
 * unfinished.
 */
#pragma once

#include "profile/profile.h"
#include "report/text/text.h"

/* Returns the sentences in an array that owns them. */
GPtrArray *missing_ranks_of(const struct profile *profile);
void missing_ranks_print(FILE *out, const struct style *style, const struct profile *profile);
