/* limited_by: the summary's answer, which says in a few sentences what the wall time depended on.
 */
#pragma once

#include "analysis/waits/bottlenecks.h"
#include "report/text/text.h"

/* Prints an empty line and the answer, or nothing if there is none. `limits` are the scope's
 * limit_rows(). Returns the function that the answer names, or PROFILE_NONE. */
int32_t limited_by_print(FILE *out, const struct style *style, const struct scope *scope,
                         const GArray *limits);

/* Returns sentences on what makes the scope's critical path uncertain, which may be none. The
 * caller frees them. */
GString *limited_by_describe_doubts(const struct scope *scope);

/* Returns a clause that says why threads were queued for a core for queued_s, such as "other
 * programs took 52% of the 2 cores", or NULL if that is unknown. The caller frees it. */
char *limited_by_explain_queueing(const struct scope *scope, double queued_s);
