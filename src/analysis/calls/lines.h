/* lines: time by line of source. A line's total includes the calls that it makes, and code without
 * line information has one row for each function. */
#pragma once

#include "analysis/aggregate.h"

struct line_row {
    struct location location;
    struct aggregate aggregate;
};

/* Returns an array of struct line_row, with the largest self time first. */
GArray *line_rows(const struct scope *scope);
