/* waits: the views of waits, of locks' holders and of limits, and the same in words. The caller
 * frees every text. */
#pragma once

#include "analysis/waits/bottlenecks.h"
#include "report/table/view.h"

extern const struct column wait_columns[], hold_columns[], limit_columns[];

/* "for the lock log_lock in log_line, held by flush_log" */
char *waits_describe_row(const struct profile *profile, const struct wait_row *row);
/* "blocked in fdatasync on /var/log/shop" */
char *waits_describe_hold(const struct profile *profile, const struct hold_row *row);
/* An empty line and a paragraph for each of the first limit_rows, if there are any. */
void waits_print_limits(FILE *out, const struct style *style, const struct profile *profile,
                        const GArray *limits);
