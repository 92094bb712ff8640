/* benchmark: runs the commands of `tare compare -c` in rounds, until the sequential test says to
 * stop. */
#pragma once

#include "analysis/compare/comparison.h"
#include "record/options.h"

typedef struct benchmark {
    char **commands;
    struct record_options options; /* Its `runs` fixes the number of rounds, unless it is 0. */
    struct selection selection;    /* Checked against each command after the first round. */
    int warmups;
    double max_time_s;
    double gate;  /* The ratio that --fail-if-slower allows, or NAN. */
    bool is_bare; /* Nothing is sampled or counted. */
    bool shows_progress;

    /* The caller sets design.by, and benchmark_run sets all the rest. */
    struct design design;
    /* The signal that interrupted the runs, or 0. */
    int stop_signal;
} Benchmark;

/* Returns an array with a profile for each command, all with the same number of runs. Returns
 * NULL without an error if it was interrupted before the first round was complete. If a command
 * fails, it prints that command's last output and sets `err`. */
GPtrArray *benchmark_run(struct benchmark *benchmark, GError **err);
