/* A likelihood-ratio test. The null hypothesis leaves one parameter free, the number of hits that
 * each group expects, so the test finds the value that fits best. The square root of twice the
 * remaining log-likelihood ratio is close to a standard normal variable. */
#include "analysis/stats/binomial.h"

#include <math.h>

static double entropy_term(double observed, double expected)
{
    return observed > 1e-9 ? observed * log(observed / fmax(expected, 0)) : 0;
}

/* How much better the observed hits fit their own share than they fit `expected` hits. */
static double log_likelihood_ratio(struct binomial group, double expected)
{
    return entropy_term(group.hits, expected) +
           entropy_term(group.trials - group.hits, group.trials - expected);
}

static double misfit(struct binomial one, struct binomial others, double other_count,
                     double expected)
{
    return log_likelihood_ratio(one, expected) +
           log_likelihood_ratio(others, expected * other_count);
}

double binomial_excess_p_value(struct binomial one, struct binomial others, double other_count)
{
    enum { SEARCH_STEPS = 30 };
    one.hits -= 1; /* A continuity correction, which keeps the test cautious with few hits. */
    double low = others.hits / other_count, high = fmin(one.hits, others.trials / other_count);
    if (one.hits <= low)
        return 1;
    /* The misfit is convex, so a ternary search finds its minimum. */
    for (int i = 0; i < SEARCH_STEPS; i++) {
        double left = low + (high - low) / 3, right = high - (high - low) / 3;
        if (misfit(one, others, other_count, left) < misfit(one, others, other_count, right))
            high = right;
        else
            low = left;
    }
    return erfc(sqrt(fmax(misfit(one, others, other_count, (low + high) / 2), 0))) / 2;
}
