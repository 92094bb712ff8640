/* call_paths: uses a profile to tell which threads can have reached a write with no protection.
 * The code alone says that a function is unprotected if any caller calls it without a lock. But a
 * thread that never ran that caller cannot have come that way. */
#pragma once

#include "statics/audit.h"
#include "statics/native/openmp.h"
#include "statics/runners.h"

/* A writer that the code alone shows as unprotected. */
struct unprotected_write {
    struct audit_entry *entry;
    guint writer; /* An index into the entry's writers. */
    const struct routine *routine;
    struct openmp_point one_thread_at; /* Set if one thread of a team makes the write. */
};

/* Sets `unprotected_runners` in each writer of `writes`, which it reorders. A writer that every
 * thread reached under a lock, or at start-up, is marked so. `routines` is the result of
 * graph_link. */
void call_paths_refine(GArray *writes, const GPtrArray *routines, struct runners *runners);
