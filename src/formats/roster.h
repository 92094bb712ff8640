/* roster: which of many files hold ranks of the same job, judged by their heads alone. */
#pragma once

#include "profile/profile.h"

/* One run of a file. */
struct member {
    const char *job; /* Interned; NULL for a run that is whole by itself. */
    int32_t rank_count;
    double started_unix_s, wall_s;
    GArray *ranks;  /* Of int32_t. */
    int32_t number; /* Of its job, once the roster is called. Jobs are numbered from 0. */
};

typedef struct roster_file {
    char *path;
    GArray *members;
    /* By a name for the work of each tare that it has: how many endings that tare had seen. */
    GHashTable *recordings;
    bool is_stale;           /* Another file has one of those from later on. */
    struct profile *profile; /* If it had to be read whole for its head. */
} RosterFile;

struct roster_file *roster_file_new(const char *path, const struct profile *head);
void roster_file_free(struct roster_file *file);

/* Drops the files whose recordings the others have too, such as a snapshot, numbers the jobs of
 * the rest, and orders them by job and rank. Returns how many jobs there are, or -1 if two files
 * have only some recordings in common. */
int32_t roster_call(GPtrArray *files, GError **err);
