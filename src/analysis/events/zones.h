/* zones: the wall time of the stretches of code that the program has named. They are recorded in
 * every run, so even their calls come from the runs that give times. */
#pragma once

#include "analysis/calls/tree.h"
#include "analysis/stats/spread.h"

struct zone_row {
    struct location location; /* Without a function. */
    const char *name, *group;
    double calls, self, total;
    double unfinished; /* Calls that began and never ended, and so are not in the spread. */
    double displaced;  /* See struct zone_time. */
    bool too_short;
    struct spread per_call;
};

struct zone_tree_row {
    struct tree_row tree; /* Its share is of all the time in zones. */
    const char *name, *group;
    double calls;
};

GArray *zone_rows(const struct scope *scope);      /* Of zone_row, by total. */
GArray *zone_tree_rows(const struct scope *scope); /* Of zone_tree_row, ordered as tree_rows(). */
