/* stdin_replay: gives each of several runs the same standard input. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct stdin_replay {
    off_t start; /* The offset to rewind to, or negative if the input cannot be rewound. */
    /* The input is an open pipe that had no data, so the runs may read different things. */
    bool may_differ;
};

/* Call this before the first run. If standard input is a pipe with data, it is read to its end and
 * replaced by a file with the same contents. Fails if there is no room for that file. */
bool stdin_replay_keep(struct stdin_replay *input, GError **err);
/* Call this before each run. */
void stdin_replay_rewind(const struct stdin_replay *input);
