/* statistics: the difference between two sets of measurements, and how far chance could move it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct measurements {
    const double *values;
    int32_t count;
};

struct estimate {
    double value;
    double error;    /* Standard; NAN if a set has fewer than two values. */
    int32_t freedom; /* Of its t distribution. */
};

/* After minus before, by trimmed means. If they are paired, their n-th values belong together.
 * Values that come in steps of `resolution` are uncertain by half a step, however well they agree.
 */
struct estimate estimate_difference(struct measurements before, struct measurements after,
                                    bool is_paired, double resolution);
/* The chance of a value so far from 0, if the truth is 0. */
double estimate_chance(struct estimate estimate);
/* Half the width of the interval that misses the truth with this risk. */
double estimate_margin(struct estimate estimate, double risk);

/* Of so many tests, those whose chance is at most the result are significant, and the risk that any
 * of them is so by accident is no more than the given one. Negative if none is. */
double statistics_threshold(const double *chances, int32_t count, double risk);
