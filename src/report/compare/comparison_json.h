/* comparison_json: a comparison as JSON. docs/compare.md describes the keys. */
#pragma once

#include "analysis/compare/gates.h"
#include "report/compare/request.h"

#include <jansson.h>

/* Returns the document of `tare compare --format json`, with every row. The caller owns the
 * reference. */
json_t *comparison_json(const struct comparison *comparison);
/* Like comparison_json, with the request's rows and gates. */
json_t *comparison_json_for(const struct comparison *comparison,
                            const struct comparison_request *request);
/* Returns an object with the figures of one row, without its name and location. */
json_t *comparison_json_figures(const struct change *change);
