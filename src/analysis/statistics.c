#include "analysis/statistics.h"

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

/* Tukey and McLaughlin's: about a fifth is left out at each end, but nothing from fewer than seven
 * values, which cannot spare the degrees of freedom. */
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

/* Welch's approximation, which promises too much where the smaller set is tiny. The smaller set's
 * own freedom never does. */
static int32_t joint_freedom(struct estimate a, struct estimate b)
{
    double a_variance = a.error * a.error, b_variance = b.error * b.error;
    double gain = pow(a_variance + b_variance, 2) / (pow(a_variance, 2) + pow(b_variance, 2));
    return a.freedom == b.freedom && gain >= 1 ? (int32_t)(a.freedom * gain)
                                               : MIN(a.freedom, b.freedom);
}

struct estimate estimate_difference(struct measurements before, struct measurements after,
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
    return (struct estimate){ b.value - a.value, error, joint_freedom(a, b) };
}

/* Both tails of Student's distribution beyond t = tan(angle) * sqrt(freedom). For whole degrees of
 * freedom its integral is a finite series in the angle's cosine. */
static double tails_beyond(double angle, int32_t freedom)
{
    bool is_odd = freedom % 2;
    double cosine = cos(angle), term = is_odd ? cosine : 1, sum = 0;
    for (int32_t power = is_odd; power < freedom - 1; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return fmax(1 - (is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum), 0);
}

double estimate_chance(struct estimate estimate)
{
    if (!isfinite(estimate.error))
        return NAN;
    return tails_beyond(atan2(fabs(estimate.value), estimate.error * sqrt(estimate.freedom)),
                        estimate.freedom);
}

double estimate_margin(struct estimate estimate, double risk)
{
    enum { HALVINGS = 40 };
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(tails_beyond(middle, estimate.freedom) > risk ? &low : &high) = middle;
    }
    return tan(high) * sqrt(estimate.freedom) * estimate.error;
}

/* Holm's method. */
double statistics_threshold(const double *chances, int32_t count, double risk)
{
    if (count == 0)
        return -1;
    g_autofree double *rising = sorted_copy(chances, count);
    int32_t passed = 0;
    while (passed < count && rising[passed] <= risk / (count - passed))
        passed++;
    return passed ? rising[passed - 1] : -1;
}
