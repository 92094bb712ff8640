/* path_findings: what the summary says of the critical path besides its limits. Every function here
 * needs a scope for which critical_path_is_known(). Shares are fractions of the wall time. */
#pragma once

#include "analysis/waits/critical_path.h"

/* A function, or a whole program where the function has no name. */
struct path_subject {
    struct location location; /* Its function is PROFILE_NONE for a program. */
    const char *program;      /* NULL if nothing was found. */
    double share;             /* Its part of the critical path. */
};

/* Returns the program that spent most of the path's time in `activity`. If `function` is not
 * PROFILE_NONE, only the time with that function on the stack counts. */
struct path_subject path_find_program(const struct scope *scope, enum activity activity,
                                      int32_t function);
/* Returns the innermost function that, with its callees, has most of the computing that `program`
 * did on the path. One that has nearly all of it, as main has, says nothing and is not returned. */
struct path_subject path_find_caller(const struct scope *scope, const char *program);
/* Returns what has the most CPU time, if that is a notable amount and is hardly on the path. Its
 * share is an upper bound, which includes the unsampled parts of the path in its threads. */
struct path_subject path_find_bystander(const struct scope *scope);

/* The processes on the path that have one name and one source file. */
struct path_process {
    const char *name;
    char *source; /* The base name of the source file or script in their command, or NULL. */
    double seconds, start_s;
};

/* Returns struct path_process, longest first. The array owns their sources. */
GArray *path_processes(const struct scope *scope);

/* The parts of the critical path that are uncertain, each as a fraction of its length. */
struct path_doubts {
    double guessed_share;   /* The path ran through a wait whose waker had to be guessed. */
    double unsampled_share; /* No sample saw what the thread on the path was doing. */
    double tare_share;      /* That thread was waiting for tare. */
};

struct path_doubts path_doubts(const struct scope *scope);
