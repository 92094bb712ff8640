/* gates: whether each later side of a comparison stays within limits, set by the first. */
#pragma once

#include "analysis/comparison.h"

enum gate { GATE_TIME, GATE_CALLS, GATE_COUNT };
extern const char *const gate_names[]; /* Their options, without the dashes. */

struct limits {
    double growth[GATE_COUNT]; /* A fraction, or NAN for no such gate. */
    char *const *filters;      /* Globs for the functions whose calls matter; NULL for all. */
};

/* What keeps a gate from being decided. */
enum obstacle {
    OBSTACLE_NO_DATA,
    OBSTACLE_NOISE,             /* The confidence interval reaches past the limit. */
    OBSTACLE_ENDING,            /* The later side exited with an error, and the first did not. */
    OBSTACLE_INCOMPLETE,        /* The later side's profile covers only part of its work. */
    OBSTACLE_UNCOUNTED_THREADS, /* Only the later side has threads whose calls are unknown. */
    OBSTACLE_HALF_COUNTED,      /* A function's calls are known on one side only. */
};

struct ruling {
    enum gate gate;
    double limit;
    const struct contrast *contrast;
    enum { RULING_PASSED, RULING_FAILED, RULING_UNKNOWN } outcome;
    enum obstacle obstacle; /* If it is unknown. */
    /* For calls: the sums over functions that both sides know, and those past the limit. */
    double calls_before, calls_after;
    GPtrArray *offenders;              /* Of struct change, the most added calls first. */
    const struct change *half_counted; /* A function that only one side counted, or NULL. */
};

GArray *gates_judge(const struct comparison *comparison, const struct limits *limits);

/* Whether one of the globs, which may be NULL for any, matches a row's name. */
bool gates_filter_passes(char *const *filters, const struct change *change);
