/* callers: each function's time, divided by who called it. */
#pragma once

#include "analysis/tally.h"

struct caller_row {
    struct site site;
    struct site caller; /* Without a function at the root of a stack. */
    struct tally tally;
};

/* Of caller_row: functions by their self time, and the callers of each by total. */
GArray *caller_rows(const struct scope *scope);
