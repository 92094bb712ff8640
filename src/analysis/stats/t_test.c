#include "analysis/stats/t_test.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int compare_ascending(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double *sorted_copy(const double *values, int32_t count)
{
    double *copy = g_memdup2(values, count * sizeof *values);
    qsort(copy, count, sizeof *copy, compare_ascending);
    return copy;
}

/* The trimmed mean, with Tukey and McLaughlin's standard error from the winsorised variance.
 * About a fifth of the values is trimmed at each end. Nothing is trimmed from fewer than seven,
 * which have too few degrees of freedom to spare. */
static struct estimate trimmed_mean(struct measurements set, double least_variance)
{
    if (set.count < 2)
        return (struct estimate){ set.count ? set.values[0] : NAN, NAN, 0 };
    g_autofree double *values = sorted_copy(set.values, set.count);
    int32_t cut = (set.count - 2) / 5, kept = set.count - 2 * cut;
    double sum = 0, squares = 0, low = values[cut], high = values[cut + kept - 1];
    for (int32_t i = cut; i < cut + kept; i++)
        sum += values[i];
    double winsorised_mean = (sum + cut * (low + high)) / set.count;
    for (int32_t i = 0; i < set.count; i++)
        squares += pow(CLAMP(values[i], low, high) - winsorised_mean, 2);
    return (struct estimate){ sum / kept, sqrt(fmax(squares / (kept - 1), least_variance) / kept),
                              kept - 1 };
}

/* The Welch-Satterthwaite degrees of freedom, for sets of equal size. That approximation is too
 * optimistic when one set is tiny, so sets of different sizes get the smaller set's degrees of
 * freedom, which is always conservative. */
static int32_t welch_dof(struct estimate a, struct estimate b)
{
    double a_variance = a.error * a.error, b_variance = b.error * b.error;
    double gain = pow(a_variance + b_variance, 2) / (pow(a_variance, 2) + pow(b_variance, 2));
    return a.dof == b.dof && gain >= 1 ? (int32_t)(a.dof * gain) : MIN(a.dof, b.dof);
}

struct estimate t_test_difference(struct measurements before, struct measurements after,
                                  bool is_paired, double resolution)
{
    double least_variance = resolution * resolution / 4;
    if (is_paired) {
        g_assert(before.count == after.count);
        g_autofree double *differences = g_new(double, after.count);
        for (int32_t i = 0; i < after.count; i++)
            differences[i] = after.values[i] - before.values[i];
        return trimmed_mean((struct measurements){ differences, after.count }, 2 * least_variance);
    }
    struct estimate a = trimmed_mean(before, least_variance);
    struct estimate b = trimmed_mean(after, least_variance);
    double error = sqrt(a.error * a.error + b.error * b.error); /* hypot would need glibc 2.35. */
    return (struct estimate){ b.value - a.value, error, welch_dof(a, b) };
}

/* Returns the probability in both tails of Student's distribution beyond t = tan(angle) *
 * sqrt(dof). For a whole number of degrees of freedom, the integral is a finite series in the
 * cosine of the angle. */
static double student_t_two_sided(double angle, int32_t dof)
{
    bool is_odd = dof % 2;
    double cosine = cos(angle), term = is_odd ? cosine : 1, sum = 0;
    for (int32_t power = is_odd; power < dof - 1; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return fmax(1 - (is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum), 0);
}

double t_test_p_value(struct estimate estimate)
{
    if (!isfinite(estimate.error))
        return NAN;
    return student_t_two_sided(atan2(fabs(estimate.value), estimate.error * sqrt(estimate.dof)),
                               estimate.dof);
}

/* Finds the critical value by bisection on the angle. */
double t_test_margin(struct estimate estimate, double alpha)
{
    enum { HALVINGS = 40 };
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(student_t_two_sided(middle, estimate.dof) > alpha ? &low : &high) = middle;
    }
    return tan(high) * sqrt(estimate.dof) * estimate.error;
}

double t_test_holm_threshold(const double *p_values, int32_t count, double alpha)
{
    if (count == 0)
        return -1;
    g_autofree double *rising = sorted_copy(p_values, count);
    int32_t passed = 0;
    while (passed < count && rising[passed] <= alpha / (count - passed))
        passed++;
    return passed ? rising[passed - 1] : -1;
}
