/* build_profile: turns a statement's tree of addresses into one of functions and lines, and with it
 * every row that refers to an address. */
#pragma once

#include "record/finalize/snapshot.h"

void build_profile(const struct snapshot *snapshot, struct symbolizer *symbolizer,
                   struct profile *profile);
