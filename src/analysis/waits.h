/* waits: blocked time by kind of wait and by the function responsible for it. */
#pragma once

#include "analysis/scope.h"
#include "analysis/site.h"

struct wait_row {
    struct site site; /* Its line and call are those of the heaviest stack. */
    enum wait_kind kind;
    const char *call;
    double seconds, samples;
    double share;    /* Of all blocked time. */
    int32_t threads; /* How many waited there, in the mean run. */
};

GArray *wait_rows(const struct scope *scope); /* Of wait_row, longest first. */
