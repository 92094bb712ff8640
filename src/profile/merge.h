/* merge: several profiles as one. Where they describe the same module or function, it has one row,
 * which is counted only if each profile that counts at all has counted it. */
#pragma once

#include "profile/profile.h"

/* Each addition takes time in proportion to its own size, however much has come before. */
typedef struct merger Merger;

struct merger *merger_new(struct profile *into); /* Meanwhile, nothing else may add to that. */
/* Adds the other's runs, with all that they hold. For each, `runs` may name one that is there
 * already, which it then joins as more ranks of one job; it is told where the rest have gone.
 * Accepts NULL for that. */
void merger_add(struct merger *merger, const struct profile *other, int32_t *runs);
void merger_free(struct merger *merger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merger, merger_free)

void profile_append(struct profile *profile, const struct profile *other); /* Just one. */

/* The sum of two counts, either of which may be unknown. */
int64_t merge_counts(int64_t a, int64_t b);
