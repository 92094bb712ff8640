/* waits: the columns of the views waits, holders and limits, and their rows in words. The caller
 * frees every text. */
#pragma once

#include "analysis/waits/bottlenecks.h"
#include "report/table/view.h"

extern const struct column wait_columns[], hold_columns[], limit_columns[];

/* Appends `before` and "log_line (log.c:28)". The location must have a function. */
void waits_append_location(GString *text, const char *before, const struct profile *profile,
                           const struct location *location);
/* Returns "for the lock log_lock", or "asleep". */
char *waits_describe(enum wait_kind kind, const char *call, const char *object);
/* Returns "waiting for the lock log_lock", or "asleep". */
char *waits_describe_state(enum wait_kind kind, const char *call, const char *object);
/* Returns "for the lock log_lock in log_line, held by flush_log". */
char *waits_describe_row(const struct profile *profile, const struct wait_row *row);
/* Returns what a holder or waker was doing, such as "waiting for fdatasync on /var/log/shop". */
char *waits_describe_hold(const struct profile *profile, const struct hold_row *row);
