/* binomial: tests whether one group of samples has more hits than other groups do. */
#pragma once

/* `hits` of the `trials` samples fell in the code of interest. Neither need be a whole number. */
struct binomial {
    double hits, trials;
};

/* Returns the one-sided p-value for `one` having so many hits, if it expects as many as each of
 * `other_count` groups. `others` holds the sums over those groups. The groups may differ in their
 * numbers of trials: it is the expected number of hits that is compared, not the share. */
double binomial_excess_p_value(struct binomial one, struct binomial others, double other_count);
