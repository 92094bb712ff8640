/* wait_names: turns a statement's causes into the profile's waits. */
#pragma once

#include "record/finalize/snapshot.h"

struct cause_names;

/* The profile has its threads and processes, and nodes gives its node for each of the tree's. */
struct cause_names *cause_names_new(const struct statement *statement, struct names *names,
                                    struct profile *profile, const int32_t *nodes);
void cause_names_free(struct cause_names *all);
/* The wait for a cause of this thread's. Accepts PROFILE_NONE. */
int32_t cause_names_wait(struct cause_names *all, int32_t thread, int32_t cause);
