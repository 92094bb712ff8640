/* caveats: sentences on how a comparison was made, and on what else could explain its result. */
#pragma once

#include "analysis/comparison.h"

GPtrArray *caveats_of(const struct comparison *comparison); /* Of strings, which it owns. */
