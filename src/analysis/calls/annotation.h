/* annotation: time by line, laid out to be read beside each function's source. */
#pragma once

#include "analysis/aggregate.h"

struct annotation_row {
    int32_t owner;            /* The function that gets this time, */
    struct location location; /* and the line, which may be of code that was inlined into it. */
    double self;              /* With what was inlined at the line. */
    double total;             /* With the line's calls too. */
    double blocked;
};

/* Of annotation_row: by owner, its own lines first, and then by function, file and line. */
GArray *annotation_rows(const struct scope *scope);
