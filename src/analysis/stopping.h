/* stopping: in what order commands take turns, and when they have run often enough. Each look at
 * the times is another chance to be fooled, so the looks share one risk of 5%. */
#pragma once

#include "analysis/statistics.h"

#include <glib.h>

enum stop {
    STOP_AS_PLANNED, /* The number of runs was fixed beforehand. */
    STOP_NOT_YET,
    STOP_SETTLED, /* Each ratio is clearly not 1, or is known to be within 2% of it. */
    STOP_AT_LIMIT,
    STOP_INTERRUPTED,
};

enum { STOPPING_LEAST_ROUNDS = 6, STOPPING_MOST_ROUNDS = 1000 };
#define STOPPING_NARROW 0.02

struct ratio {
    double value, low, high; /* NAN where there are too few runs to tell. */
};

/* After's wall time over before's, where they are two of so many sides that stopped for this
 * reason. With 95% confidence, the intervals of all those sides' pairs hold the truth. */
struct ratio stopping_ratio(struct measurements before_s, struct measurements after_s,
                            bool is_paired, int32_t sides, enum stop stop);
/* What a test of anything else about those runs may risk. */
double stopping_risk_of_details(enum stop stop);

/* The rounds so far, in each of which every side runs once. */
typedef struct rounds Rounds;

/* A gate is a ratio to the first side that the intervals should also be clear of; or NAN. */
struct rounds *rounds_new(int32_t sides, double gate, guint32 seed);
void rounds_free(struct rounds *rounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rounds, rounds_free)

/* The sides, in the order in which they run in the next round. */
const int32_t *rounds_begin(struct rounds *rounds);
/* Takes each side's wall time, and says whether to stop. */
enum stop rounds_end(struct rounds *rounds, const double *walls_s, bool is_out_of_time);
