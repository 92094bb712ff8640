/* output: decides where a profile and its snapshots are saved, and saves them so that a failure
 * never destroys an earlier profile.
 *
 * A file that was there when the output was made is replaced. A file that has been saved since then
 * belongs to a tare that ran at the same time, such as a rank of an unknown launcher. That one is
 * kept, and the output changes its own name to NAME.concurrent-XXXXXX.tare. */
#pragma once

#include "profile/profile.h"
#include "record/file_version.h"

typedef struct output {
    char *path;           /* NULL if the profile is to be thrown away. */
    char *snapshot;       /* NAME.partial.tare, which only a killed tare leaves behind. */
    bool stores_snapshot; /* The snapshot is kept in a store instead; see snapshot_store.h. */
    /* NAME.old.tare, where an earlier profile is moved. NULL if the user chose the name. */
    char *previous;
    char *folder;          /* The job's folder if this is a rank, and otherwise NULL. */
    double started_unix_s; /* A snapshot from before this time is an earlier run's. */
    /* The files that this output may replace. */
    struct file_version path_version, snapshot_version;
} Output;

/* Chooses the files for a profile of `program`. A NULL `path` means PROGRAM.tare. Returns NULL,
 * with *err set, if a profile could not be saved there now. */
struct output *output_new(const char *path, const char *program, GError **err);
/* Does the same for one rank of a job. Here `path` is a folder, which all the ranks create and
 * write to at the same time. */
struct output *output_new_for_rank(const char *path, const char *program, int32_t rank,
                                   GError **err);
/* Returns how many ranks have saved a final profile in `folder` since the given time. */
int32_t output_count_ranks(const char *folder, double since_unix_s);
void output_free(struct output *output); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* Saves `profile` as the snapshot, in place of the last one. A failure is ignored. */
void output_snapshot(struct output *output, const struct profile *profile);
/* Saves the final profile and removes the snapshot. If it has to change its path, it tells the user
 * so. If saving fails, it tries a temporary folder, and returns false with an error that names the
 * rescued file, or else the snapshot, which is kept. */
bool output_save(struct output *output, const struct profile *profile, GError **err);
