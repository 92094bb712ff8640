/* spread: how single observations vary, merged from the summaries of parts such as threads. It
 * knows nothing of what was observed: each spread has a number, and values may be negative. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Deviations are of these n observations. Whatever a part does not know, the whole does not. */
struct spread {
    double n, mean, stddev, min, max, p50, p99;
    double self_mean, self_stddev;
};

#define SPREAD_UNKNOWN ((struct spread){ NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN })

/* From a row of the profile that describes timed calls. */
#define SPREAD_OF(row)                                                                             \
    ((struct spread){ (double)(row)->n, (row)->mean_s, (row)->stddev_s, (row)->min_s,              \
                      (row)->max_s, NAN, NAN, (row)->self_mean_s, (row)->self_stddev_s })

struct spreads;

struct spreads *spreads_new(int32_t count);
/* The part's percentiles are ignored, since they do not merge: its buckets stand for them. */
void spreads_add(struct spreads *spreads, int32_t number, struct spread part);
/* So many of a spread's observations lie from low to high. Buckets may overlap. */
void spreads_add_bucket(struct spreads *spreads, int32_t number, double low, double high, double n);
/* Frees the spreads and returns an array of count, with SPREAD_UNKNOWN where nothing was observed.
 * A percentile is the observation of the nearest rank, to half a bucket's width; it is unknown
 * unless the buckets hold all n. */
struct spread *spreads_finish(struct spreads *spreads);

/* Whether most of these calls take less than timing one does. */
bool spread_is_too_short(const struct spread *call, double clock_cost_s);
