/* timings: the remarks that are printed under a table of timed calls. */
#pragma once

#include "analysis/scope.h"
#include "report/text/text.h"

#define TOO_SHORT_MARK "~"
#define TOO_SHORT_FOOTNOTE                                                                         \
    TOO_SHORT_MARK " Too short to time: most of its calls take less than the timing itself, so "   \
                   "these figures are rough, and blur those of the timed calls around it."

/* Prints the cost of timing a call, and which calls were not timed, if any call was timed. */
void timings_print_remarks(FILE *out, const struct style *style, const struct scope *scope);
