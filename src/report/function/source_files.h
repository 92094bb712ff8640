/* source_files: finds a profile's source files on this machine, and tells if they have changed. */
#pragma once

#include "profile/profile.h"

enum source_state {
    SOURCE_SAME,
    SOURCE_UNCHECKED, /* The profile has no digest of the file. */
    SOURCE_NEWER,     /* Unchanged since the run, but it was already newer than the binary then. */
    SOURCE_CHANGED,
    SOURCE_MISSING,
};

struct found_source {
    enum source_state state;
    char *path;
    char *text;       /* The file's contents, which `lines` points into. */
    GPtrArray *lines; /* Valid UTF-8, without their ends; the first is line 1. */
};

struct source_files;

/* `folders` is NULL, or a NULL-terminated list that must outlive the result. In each folder,
 * a/b/c.c is looked for as a/b/c.c, b/c.c and c.c. A file whose digest matches the run is
 * preferred, and is also accepted from the current folder. */
struct source_files *source_files_new(const struct profile *profile, char *const *folders);
void source_files_free(struct source_files *files);
/* Finds and reads `file`, which is one of the profile's strings or NULL. The result is never NULL,
 * and lives as long as `files`. */
const struct found_source *source_files_find(struct source_files *files, const char *file);
/* Returns a warning that the file is missing or may have changed, or NULL. The caller frees it. */
char *source_files_warning(const struct found_source *source, const char *file);
