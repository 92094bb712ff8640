/* source_files: finds a profile's source files on this machine, and tells if they have changed. */
#pragma once

#include "profile/profile.h"

enum source_state {
    SOURCE_SAME,
    SOURCE_UNCHECKED, /* The profile does not say how it was. */
    SOURCE_NEWER,     /* It is as during the run, but was by then newer than the binary. */
    SOURCE_CHANGED,
    SOURCE_MISSING,
};

struct found_source {
    enum source_state state;
    char *path;
    char *text;       /* As it was read, cut into the lines. */
    GPtrArray *lines; /* Valid UTF-8, without their ends; the first is line 1. */
};

struct source_files;

/* The folders end at NULL, and may be NULL. In each, a file is looked for under ever less of its
 * path. One that matches the run is preferred, and is taken from the current folder too. */
struct source_files *source_files_new(const struct profile *profile, char *const *folders);
void source_files_free(struct source_files *files);
/* The file is one of the profile's strings, or NULL. The result lives as long as files. */
const struct found_source *source_files_find(struct source_files *files, const char *file);
/* A sentence for the reader, or NULL if all is well. */
char *source_files_warning(const struct found_source *source, const char *file);
