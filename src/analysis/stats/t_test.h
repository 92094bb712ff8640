/* t_test: tests the difference between two sets of measurements with Yuen's t-test, which
 * compares trimmed means and so tolerates skew and outliers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct measurements {
    const double *values;
    int32_t count;
};

/* An estimate whose error follows Student's t distribution. */
struct estimate {
    double value;
    double error; /* The standard error. NAN if a set has fewer than two values. */
    int32_t dof;  /* Degrees of freedom. */
};

/* Estimates `after` minus `before`. If `is_paired`, the sets have the same size and their n-th
 * values form a pair. `resolution` is the step in which values are measured, or 0. Each value is
 * taken to be uncertain by at least half a step, even if all of them agree. */
struct estimate t_test_difference(struct measurements before, struct measurements after,
                                  bool is_paired, double resolution);
/* Returns the two-sided p-value for the true value being 0, or NAN if the error is unknown. */
double t_test_p_value(struct estimate estimate);
/* Returns half the width of the confidence interval at level 1 - `alpha`. */
double t_test_margin(struct estimate estimate, double alpha);

/* Holm's correction. Returns the largest of `p_values` that is significant at family-wise error
 * rate `alpha`, or -1 if none is. */
double t_test_holm_threshold(const double *p_values, int32_t count, double alpha);
