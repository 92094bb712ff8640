/* timings: the columns of the view of timed calls, and the remarks under it. */
#pragma once

#include "report/table/view.h"

#define TOO_SHORT_MARK "~"
#define TOO_SHORT_FOOTNOTE                                                                         \
    TOO_SHORT_MARK " Too short to time: most of its calls take less than the timing itself, so "   \
                   "these figures are rough, and blur those of the timed calls around it."

extern const struct column timed_columns[];

/* Prints the cost of timing a call, and which calls were not timed, if any call was timed. */
void timings_print_remarks(FILE *out, const struct style *style, const struct scope *scope);
/* Prints those remarks under the view, or says how to time calls if none was timed. */
void timings_remark(FILE *out, const struct style *style, const struct scope *scope);
