/* callgrind_totals: computes each function's total from its own cost and the costs of the calls
 * it makes. */
#pragma once

#include "formats/profile_builder.h"

/* Adds a stated total for each function and measure. The profile must have one thread, and its
 * stated rows so far must all be arcs. The totals of functions in a cycle stay unknown, because
 * the costs of their arcs overlap. */
void callgrind_add_totals(struct profile_builder *builder);
