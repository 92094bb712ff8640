#include "analysis/share_interval.h"

#include <math.h>

/* Adds two independent errors. hypot would need glibc 2.35. */
static double combine_errors(double a, double b)
{
    return sqrt(a * a + b * b);
}

static bool is_unsampled(const struct scope *scope, int32_t node)
{
    const struct profile *profile = scope->profile;
    const struct function *function = PROFILE_ROW(
        profile->functions, function, PROFILE_ROW(profile->nodes, node, node)->function);
    return function->kind == FUNCTION_MARKER && g_str_equal(function->name, MARKER_UNSAMPLED);
}

struct share_errors share_errors_of(const struct scope *scope)
{
    struct share_errors errors = { 0 };
    const char *metric = scope->selection.metric;
    if (scope->samples == 0 || scope->spent <= 0 || !scope->metric->is_sampled)
        return errors;

    double squares = 0;
    for (struct spending s = scope_spending(scope, metric); spending_next(&s);) {
        double share = s.value / scope->spent;
        if (s.samples > 0) {
            errors.sampled += share;
            squares += share * share / (double)s.samples;
        } else if (is_unsampled(scope, s.cost->node)) {
            errors.unsampled += share;
        }
    }
    /* Kish's effective sample size, since samples differ in weight. */
    errors.samples = squares > 0 ? errors.sampled * errors.sampled / squares : 0;
    if (!g_str_equal(metric, MEASURE_CPU))
        return errors;
    for (struct spending s = scope_spending(scope, MEASURE_COUNTING); spending_next(&s);)
        errors.counting += s.value / scope->spent;
    for (guint i = 0; i < scope->profile->threads->len; i++)
        errors.biased += fmax(PROFILE_ROW(scope->profile->threads, thread, i)->biased_s, 0) *
                         scope->time_weights[i] / scope->spent;
    return errors;
}

/* Wilson's score interval at 95%, which unlike the textbook one does not vanish at 0 and 1. */
static struct share_interval wilson(double p, double n)
{
    const double z = 1.96;
    double centre = (p + z * z / (2 * n)) / (1 + z * z / n);
    double half = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n);
    return (struct share_interval){ centre - half, centre + half };
}

struct share_interval share_interval_of(const struct share_errors *errors, double share,
                                        double counting)
{
    if (errors->samples <= 0)
        return (struct share_interval){ NAN, NAN };
    double p = CLAMP(share / errors->sampled, 0, 1);
    struct share_interval sampling = wilson(p, errors->samples);
    /* Time on a counter may be the function's own, its caller's or callee's, or nobody's. In the
     * last case every other share was larger without counting. */
    double counting_above =
        fmax(counting, (share - counting) / fmax(1 - errors->counting, 0.01) - share);
    double below = combine_errors((p - sampling.low) * errors->sampled, counting) + errors->biased;
    double above = combine_errors((sampling.high - p) * errors->sampled, counting_above) +
                   errors->biased + errors->unsampled;
    return (struct share_interval){ fmax(share - below, 0), fmin(share + above, fmax(share, 1)) };
}

double share_margin(struct share_interval interval, double share)
{
    return fmax(share - interval.low, interval.high - share);
}
