/* record: the two ways to make a profile. Both leave signals blocked. */
#pragma once

#include "profile/profile.h"
#include "record/options.h"

#include <sys/types.h>

struct record_listener {
    /* Gets the profile once it is complete, which with --for is before the program has ended.
     * saved_as is NULL if it was not saved, and for a rank is its job's folder. */
    void (*finished)(const struct profile *profile, const char *saved_as, void *context);
    void *context;
    void (*progress)(int done, int total); /* Before each run and after the last; or NULL. */
};

/* Returns the status that tare should exit with: the program's, unless *err is set. */
int record_run(const struct record_options *options, char **argv,
               const struct record_listener *listener, GError **err);
bool record_attach(const struct record_options *options, pid_t pid,
                   const struct record_listener *listener, GError **err);

/* A shell ends a loop or a script on Ctrl-C only if its child has died of the signal. */
void record_die_of(int number);
