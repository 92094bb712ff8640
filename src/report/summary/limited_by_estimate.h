/* limited_by_estimate: the summary's answer for a profile that has no critical path. */
#pragma once

#include "report/text/text.h"

/* Does what limited_by_print() does, for the rows of estimated_limit_rows(). */
int32_t limited_by_print_estimate(FILE *out, const struct style *style,
                                  const struct profile *profile, const GArray *limits);
