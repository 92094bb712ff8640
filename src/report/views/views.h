/* views: the list of everything that `tare report --view` can show. The help, the JSON document,
 * the summary and the HTML page all walk it, so a new view is its rows, its columns and one row in
 * views.c. */
#pragma once

#include "report/table/view.h"

/* The first is the default. It ends with a row whose name is NULL. */
extern const struct view views[];

const struct view *view_named(const char *name); /* NULL if there is none. */
/* Returns the variant of `view` that suits the scope. The views of threads, processes and runs
 * normally show the kernel's times, and each has a variant that shows the scope's metric instead.
 * Threads use it if wall time is not divided, and in text also if the metric is no part of wall
 * time. Processes and runs use it in text, for any metric but the profile's default. */
const struct view *view_for(const struct view *view, const struct scope *scope, bool for_people);
