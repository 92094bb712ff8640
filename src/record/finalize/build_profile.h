/* build_profile: turns a snapshot, whose rows refer to addresses, into a profile, whose rows refer
 * to functions and lines. */
#pragma once

#include "record/finalize/snapshot.h"
#include "record/finalize/symbolizer.h"

/* Uses the snapshot up. The symbolizer must have copied the sites since the snapshot was taken. It
 * needs no lock. The caller frees the profile. */
struct profile *build_profile(struct snapshot *snapshot, struct symbolizer *symbolizer);
