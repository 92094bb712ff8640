/* caveats: says how a comparison was made, and what else could explain its result. */
#pragma once

#include "analysis/compare/comparison.h"

/* Returns an array of sentences, which owns them. */
GPtrArray *caveats_of(const struct comparison *comparison);
