/* comparison: prints a comparison as text, Markdown or JSON. The caller checks the stream for
 * write errors. */
#pragma once

#include "analysis/compare/gates.h"

#include <jansson.h>
#include <stdio.h>

enum comparison_format { COMPARISON_TEXT, COMPARISON_MARKDOWN, COMPARISON_JSON };

struct comparison_request {
    enum comparison_format format;
    int top;              /* Rows in a table: 0 for all, PROFILE_NONE for those that matter. */
    char *const *filters; /* Globs for the rows' names; NULL for all. */
    const GArray *gate_results; /* Of struct gate_result. */
};

void comparison_print(FILE *out, const struct comparison *comparison,
                      const struct comparison_request *request);

/* Returns the document of `tare compare --format json`, with every row. The caller owns the
 * reference. */
json_t *comparison_json(const struct comparison *comparison);
/* Like comparison_json, with the request's rows and gates. */
json_t *comparison_json_for(const struct comparison *comparison,
                            const struct comparison_request *request);
