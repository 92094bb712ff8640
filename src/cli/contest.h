/* contest: what `tare compare -c` runs, and for how long. */
#pragma once

#include "analysis/comparison.h"
#include "record/options.h"

typedef struct contest {
    char **commands;
    struct record_options options; /* Its `runs` fixes the number of rounds, unless it is 0. */
    struct selection selection;    /* That each command's first round must allow. */
    int warmups;
    double max_time_s;
    double gate;  /* See rounds_new. */
    bool is_bare; /* Nothing is sampled or counted. */
    bool shows_progress;

    struct design design;
    int stop_signal; /* That interrupted it, or 0. */
} Contest;

/* Returns a profile for each command, with as many runs as the others. Without an error, NULL means
 * that it was interrupted in its first round. A failing command's last output has been printed. */
GPtrArray *contest_hold(struct contest *contest, GError **err);
