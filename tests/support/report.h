/* report: profiles as a script sees them, through `tare run` and `tare report --format json`. */
#pragma once

#include "support/scratch.h"

#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The JSON of `tare report ARGUMENTS`, which must succeed. */
json_t *report_read(const struct scratch *scratch, const char *arguments);
/* Runs `tare run ARGUMENTS`, which must succeed and saves p.tare, and returns its flat report.
 * Standard output goes to the file "out". */
json_t *report_run(const struct scratch *scratch, const char *arguments);

/* The value of a key that must be there. NAN and NULL stand for null. */
double report_number(const json_t *object, const char *key);
const char *report_string(const json_t *object, const char *key);
/* The first row of this name in a table such as "functions". There must be one. */
json_t *report_row(const json_t *report, const char *table, const char *name);
/* The sum of a key over the rows whose name matches a glob. NAN if none of them knows it. */
double report_sum(const json_t *report, const char *table, const char *glob, const char *key);
/* Asserts a function's calls, or that they are unknown if this build does not count. */
void report_assert_calls(const json_t *report, const char *function, double calls);
