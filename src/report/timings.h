/* timings: timed calls in the summary, and what to know when reading them anywhere. */
#pragma once

#include "analysis/scope.h"
#include "report/text.h"

#define TOO_SHORT_MARK "~"
#define TOO_SHORT_FOOTNOTE                                                                         \
    TOO_SHORT_MARK " Too short to time: most of its calls take less than the timing itself, so "   \
                   "these figures are rough, and blur those of timed functions that call it."

/* An empty line and a table, or nothing if no call was timed. Returns whether rows were left out.
 */
bool timings_print_section(FILE *out, const struct style *style, const struct scope *scope);
/* The clock's cost and the calls that it missed; nothing if no call was timed. */
void timings_print_remarks(FILE *out, const struct style *style, const struct scope *scope);
