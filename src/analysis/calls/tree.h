/* tree: time by call path. Calls from different lines of a function are merged, and so are a
 * function's direct calls of itself. */
#pragma once

#include "analysis/aggregate.h"

struct tree_row {
    struct location location;
    struct aggregate aggregate; /* Its share is that of its total. */
    int32_t parent;             /* An earlier row, or PROFILE_NONE. */
    int32_t depth;              /* 0 at a root. */
    bool recursive;             /* It stands for several nested calls. */
};

/* Of tree_row: every path with time, parents before their children but in no other order. */
GArray *tree_rows(const struct scope *scope);
