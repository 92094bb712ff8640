/* annotation: time by line, laid out to be read beside each function's source. */
#pragma once

#include "analysis/aggregate.h"

struct annotation_row {
    int32_t owner;            /* The function that gets this time. */
    struct location location; /* The line, which may be in code that was inlined into the owner. */
    double self;              /* Includes the code that was inlined at this line. */
    double total;             /* Also includes the calls that the line makes. */
    double blocked;
};

/* Returns an array of struct annotation_row, grouped by owner. The owner's own lines come first,
 * and the rest are ordered by function, file and line. */
GArray *annotation_rows(const struct scope *scope);
