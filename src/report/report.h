/* report: prints one view of a profile, for `tare report`. */
#pragma once

#include "report/table/table.h"

#include <stdio.h>

#define VIEW_SUMMARY "summary" /* It is no table, so it is not among the views of views.h. */

struct report_request {
    const char *view, *format; /* NULL for the flat view, and for text. */
    struct selection selection;
    struct arrangement arrangement;
    const char *path; /* The profile's file, if the user named one. */
};

/* Prints the requested table to `out`. Fails before printing anything if the request is invalid,
 * and afterwards if `out` could not be written. */
bool report_print(FILE *out, const struct profile *profile, const struct report_request *request,
                  GError **err);
