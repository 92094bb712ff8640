/* launch: starts the program with the runtime inside, and with all else as tare itself got it. */
#pragma once

#include "channel/preload.h"

#include <glib.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

enum { EXIT_TARE_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct launch {
    char **argv;
    char *path; /* Of the program. */
    struct preload preload;
    enum preload_fit fit;
    char *link_dir; /* Holds a link to the runtime, where the installed one will not do. */

    /* What tare changes for itself, and must give back to each child. */
    sigset_t mask;
    sighandler_t child_action;
    struct rlimit descriptors;

    int output; /* Unless 0, it takes the place of the child's standard output and error. */

    pid_t pid;
    int gate, verdict; /* Pipes to and from the child, until it has called exec. */
};

/* These return 0, or tare's exit status with *err set. */
int launch_prepare(struct launch *launch, char **argv, GError **err);
/* The child waits for launch_release. From here on tare's signals are blocked, and after the last
 * run's fork it holds none of the descriptors that it inherited but standard error and a
 * launcher's. */
int launch_fork(struct launch *launch, bool is_last, GError **err);
int launch_release(struct launch *launch, GError **err);
void launch_clear(struct launch *launch);

bool launch_find_runtime(char *library, GError **err); /* Fills PATH_MAX bytes. */
