/* spread: describes the distribution of single observations, such as the lengths of calls, by
 * merging the summaries of parts such as threads. Several distributions are built at once, and
 * each is identified by a number from 0. Values may be negative. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Standard deviations are those of the n observations themselves, not estimates for a
 * population. A figure that is NAN in any part is NAN in the whole. */
struct spread {
    double n, mean, stddev, min, max, p50, p99;
    double self_mean, self_stddev;
};

#define SPREAD_UNKNOWN ((struct spread){ NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN })

/* Converts a row of the profile that describes timed calls. */
#define SPREAD_OF(row)                                                                             \
    ((struct spread){ (double)(row)->n, (row)->mean_s, (row)->stddev_s, (row)->min_s,              \
                      (row)->max_s, NAN, NAN, (row)->self_mean_s, (row)->self_stddev_s })

struct spreads;

struct spreads *spreads_new(int32_t count);
/* Merges `part` into the spread `number`. Percentiles cannot be merged, so those of `part` are
 * ignored: add its buckets instead. */
void spreads_add(struct spreads *spreads, int32_t number, struct spread part);
/* Records that `n` observations of the spread `number` lie between `low` and `high`. Buckets may
 * overlap. */
void spreads_add_bucket(struct spreads *spreads, int32_t number, double low, double high, double n);
/* Frees `spreads` and returns an array of `count` results, which the caller frees. A spread
 * without observations is SPREAD_UNKNOWN. Percentiles use the nearest-rank method and are
 * accurate to half a bucket. They are NAN unless the buckets hold all n observations. */
struct spread *spreads_finish(struct spreads *spreads);

/* Returns whether most of these calls are shorter than the cost of timing one, so that their
 * times are unreliable. */
bool spread_is_too_short(const struct spread *call, double clock_cost_s);
