/* snapshot_store: where the recording so far is kept, so that a killed tare leaves a profile.
 *
 * The snapshot of FOLDER/NAME.tare is known to the user as FOLDER/NAME.partial.tare. But the
 * program must not see its working folder change, so a snapshot that would lie there is kept in a
 * store instead: a private folder elsewhere. The commands that read profiles look it up there. */
#pragma once

#include "profile/profile.h"

#define SNAPSHOT_SUFFIX ".partial.tare"

/* Whether a file at path would be in the working folder or below it. */
bool snapshot_store_would_be_seen(const char *path);

/* Returns the store that a snapshot would go to, which need not exist yet, or NULL if there is
 * none. It changes nothing. The caller frees the result. */
char *snapshot_store_choose(void);

/* Saves the profile in a store, as this process's snapshot for path, and removes the oldest of
 * those that killed tares have left. Fails if there is no store that can be written. */
bool snapshot_store_save(const char *path, const struct profile *profile);
/* Removes this process's snapshot for path, and those that killed tares had left for it before
 * `since_unix_s`. Later ones are those of tares that ran at the same time as this one. */
void snapshot_store_remove(const char *path, double since_unix_s);

/* Returns the files in the stores that stand for path, newest first. The last part of path may have
 * the wildcards * and ?. The caller frees the list, which may be empty. */
char **snapshot_store_find(const char *path);
