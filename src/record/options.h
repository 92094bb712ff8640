/* What the user asks of a recording. */
#pragma once

#include "record/launch/rank_env.h"

#include <stdbool.h>
#include <stdint.h>

struct record_options {
    char *output; /* NULL for PROGRAM.tare. */
    bool counts;
    char **count_in; /* Globs, or NULL. */
    bool arcs;
    char **timed;           /* Globs, or NULL. */
    char **probes;          /* Globs, or NULL. */
    int64_t timeline_bytes; /* Its limit; 0 for none at all. */
    bool avoids_cycle_counter, ignores_gpu;
    int runs;    /* How many unpatched runs follow the patched one. */
    int rate_hz; /* 0 for the kernel's tick. */
    int signal;  /* For sampling; 0 for the default. */
    double after_s;
    double for_s;             /* 0 for as long as the program runs. */
    struct rank_env rank_env; /* Of tare itself. */
};
