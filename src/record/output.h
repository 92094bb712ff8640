/* output: where a recording is saved, such that no earlier profile is lost to a failure. */
#pragma once

#include "profile/profile.h"

#include <time.h>

typedef struct output {
    char *path;           /* NULL if the profile is to be thrown away. */
    char *snapshot;       /* NAME.partial.tare, which only a killed tare leaves behind. */
    bool stores_snapshot; /* It is not written under that name, but to a store: see snapshots.h. */
    char *previous;       /* NAME.old.tare, if the name is ours rather than the user's. */
    char *folder;         /* The job's, if this is a rank. */
    time_t started;       /* A snapshot from before this time is another run's. */
} Output;

/* Fails if a profile could not be saved there now. The path may be NULL. */
struct output *output_new(const char *path, const char *program, GError **err);
/* The same for a rank, whose path is a folder that all its job's ranks make and write at once. */
struct output *output_new_for_rank(const char *path, const char *program, int32_t rank,
                                   GError **err);
/* How many ranks have saved a whole profile in the folder since then. */
int32_t output_count_ranks(const char *folder, double since_unix_s);
void output_free(struct output *output); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

void output_snapshot(const struct output *output, const struct profile *profile);
/* Also removes the snapshot. If the place has become unwritable, the error names another where the
 * profile has been put, or else the snapshot, which is then kept. */
bool output_save(const struct output *output, const struct profile *profile, GError **err);
