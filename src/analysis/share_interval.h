/* share_interval: the range in which a function's true share of the time lies, allowing for every
 * error that tare knows of. Sampling alone leaves it outside in one case of twenty. */
#pragma once

#include "analysis/scope.h"

struct share_interval {
    double low, high; /* Both are NAN if they are unknown. */
};

/* The errors of a scope's samples. All but the first are shares of the scope's whole. */
struct share_errors {
    double samples;   /* As many equal samples would be as precise; 0 if there is no interval. */
    double sampled;   /* What the samples divide. The rest is known exactly, or unsampled. */
    double unsampled; /* Any function may have had all of this as well. */
    double biased;    /* This much may have been sampled in the wrong place. */
    double counting;  /* This much was sampled on call counters. */
};

struct share_errors share_errors_of(const struct scope *scope);
/* `counting` is the part of `share` that was sampled on call counters. */
struct share_interval share_interval_of(const struct share_errors *errors, double share,
                                        double counting);
/* The larger of the two distances from the share to the interval's ends. */
double share_margin(struct share_interval interval, double share);
