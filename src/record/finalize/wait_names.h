/* wait_names: turns a statement's causes into the profile's waits. */
#pragma once

#include "record/finalize/snapshot.h"
#include "record/finalize/symbolizer.h"

struct wait_names;

/* The profile has its threads and processes, and nodes gives its node for each of the tree's. */
struct wait_names *wait_names_new(const struct snapshot *snapshot, struct symbolizer *symbolizer,
                                  struct profile *profile, const int32_t *nodes);
void wait_names_free(struct wait_names *all);
/* The wait for a cause of this thread's. Accepts PROFILE_NONE. */
int32_t wait_names_wait(struct wait_names *all, int32_t thread, int32_t cause);
