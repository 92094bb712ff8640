/* verdict: a comparison's findings as sentences. The caller frees every result. */
#pragma once

#include "analysis/gates.h"

char verdict_letter(const struct comparison *comparison, const struct side *side); /* A, B... */

/* With as many digits as the interval supports. */
char *verdict_ratio(const struct contrast *contrast);    /* 0.515 */
char *verdict_interval(const struct contrast *contrast); /* 0.492 to 0.539; NULL if unknown. */

char *verdict_of_pair(const struct comparison *comparison, const struct contrast *contrast);
char *verdict_of_all(const struct comparison *comparison);
char *verdict_of_gate(const struct comparison *comparison, const struct ruling *ruling);
