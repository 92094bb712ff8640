/* report: what `tare report` prints. */
#pragma once

#include "report/table/table.h"

#include <stdio.h>

struct report_request {
    const char *view, *format; /* NULL for the flat view, and for text. */
    struct selection selection;
    struct arrangement arrangement;
};

/* Fails before printing if the request makes no sense, and afterwards if it could not write. */
bool report_print(FILE *out, const struct profile *profile, const struct report_request *request,
                  GError **err);
