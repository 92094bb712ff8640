/* verdict: puts a comparison's results into words. The caller frees every string. */
#pragma once

#include "analysis/compare/gates.h"

char verdict_letter(const struct comparison *comparison, const struct side *side); /* A, B... */

/* Returns "faster", "too few runs" and so on. The text is static. */
const char *verdict_name(const struct comparison *comparison, enum verdict verdict);
/* Names the total that the verdicts are based on, such as "Real time". */
char *verdict_basis_heading(const struct comparison *comparison);

/* Both show as many digits as the width of the interval justifies, and return NULL if the figure
 * is unknown. */
char *verdict_ratio(const struct contrast *contrast);    /* 0.515 */
char *verdict_interval(const struct contrast *contrast); /* 0.492 to 0.539 */

/* One sentence on two sides, such as "B is slower than A: it takes 12% more time." */
char *verdict_of_pair(const struct comparison *comparison, const struct contrast *contrast);
/* The headline: verdict_of_pair for two sides, and otherwise which is the fastest. */
char *verdict_of_all(const struct comparison *comparison);
/* A clause without a full stop, such as "--fail-if-slower 5% failed: B takes 12% more time". */
char *verdict_of_gate(const struct comparison *comparison, const struct gate_result *result);
