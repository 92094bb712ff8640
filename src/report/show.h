/* show: all that a profile says of a few functions, for people. */
#pragma once

#include "analysis/scope.h"

#include <stdio.h>

struct show_request {
    const char *pattern; /* See analysis/search.h. */
    struct selection selection;
    char *const *source_folders; /* See source_files.h. */
    int top;                     /* How many functions; 0 for all. */
    bool is_complete;            /* With the rows and lines that have hardly any time. */
};

bool show_print(FILE *out, const struct profile *profile, const struct show_request *request,
                GError **err);
