/* changes: the tables of what explains the difference between two sides. */
#pragma once

#include "report/comparison.h"
#include "report/writeup.h"

extern const char *const presence_names[]; /* NULL for PRESENCE_BOTH, then "new" and so on. */

/* Returns whether a row was marked as one that chance could explain. */
bool changes_print(struct writeup *writeup, const struct comparison *comparison,
                   const struct contrast *contrast, const struct comparison_request *request);
/* The functions that have failed a gate. */
void changes_print_offenders(struct writeup *writeup, const struct comparison *comparison,
                             const struct ruling *ruling);

#define CHANGES_DOUBT "?"
