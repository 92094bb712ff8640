/* job_grouping: decides which files hold ranks of the same job, from their runs and processes
 * alone. A "recording" is the output of one tare process: one rank of a job, or one whole run. */
#pragma once

#include "profile/profile.h"

/* One run of a file. */
struct file_run {
    const char *job; /* The launcher's name for the job, interned. NULL if the run is not a rank. */
    int32_t rank_count;
    double started_unix_s, wall_s;
    GArray *ranks;  /* Holds int32_t. */
    int32_t number; /* The job's number, from 0. job_grouping_assign sets it. */
};

typedef struct job_file {
    char *path;
    GArray *runs;
    /* Maps a recording's id to the number of process exits it has seen. Used to drop stale
     * snapshots. */
    GHashTable *recordings;
    bool is_stale; /* Another file has a later state of one of those recordings. */
    /* The whole profile, if it had to be loaded already. Otherwise NULL. */
    struct profile *profile;
} JobFile;

/* `head` is the file's profile, of which only the runs and processes are used. It is not kept. */
struct job_file *job_file_new(const char *path, const struct profile *head);
void job_file_free(struct job_file *file);

/* Groups `files`, an array of struct job_file, into jobs. It drops each file whose recordings
 * other files have too, such as an old snapshot, numbers the jobs, and sorts the files by job
 * and rank. Returns the number of jobs, or -1 with an error if two files share only some of
 * their recordings. */
int32_t job_grouping_assign(GPtrArray *files, GError **err);
