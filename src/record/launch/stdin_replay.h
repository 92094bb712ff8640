/* stdin_replay: gives each of several runs the same standard input. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct stdin_replay {
    off_t start;     /* Negative if it cannot be rewound. */
    bool may_differ; /* It is a pipe that was open and empty. */
};

/* A pipe that is being written to is read to its end, and replaced by a file of what it held.
 * Fails if there is no room for that file. */
bool stdin_replay_keep(struct stdin_replay *input, GError **err);
void stdin_replay_rewind(const struct stdin_replay *input);
