/* missing_ranks: sentences that name the ranks that are missing, were killed, failed or are
 * unfinished.
 */
#pragma once

#include "profile/profile.h"
#include "report/text/text.h"

GPtrArray *missing_ranks_of(const struct profile *profile); /* Of strings, which it owns. */
void missing_ranks_print(FILE *out, const struct style *style, const struct profile *profile);
