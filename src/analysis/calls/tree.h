/* tree: time by call path. Calls from different lines of a function are merged, and so are a
 * function's direct calls of itself. */
#pragma once

#include "analysis/aggregate.h"

struct tree_row {
    struct location location;
    struct aggregate aggregate; /* Here `share` is based on the total, not on self. */
    int32_t parent;             /* An earlier row, or PROFILE_NONE. */
    int32_t depth;              /* 0 at a root. */
    bool recursive;             /* It stands for several nested calls. */
};

/* Returns an array of struct tree_row, for every path that has time. A parent comes before its
 * children, and the order is otherwise unspecified. */
GArray *tree_rows(const struct scope *scope);
