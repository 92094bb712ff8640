/* comparison: a comparison as text, Markdown or JSON. Write errors are left in the stream. */
#pragma once

#include "analysis/comparison.h"

#include <jansson.h>

/* The document of `tare compare --format json`, with every row. The caller owns the reference. */
json_t *comparison_json(const struct comparison *comparison);
