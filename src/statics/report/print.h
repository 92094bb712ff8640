/* statics: a sorted audit as text, JSON or CSV. Write errors are left in the stream. */
#pragma once

#include "statics/audit.h"

#include <stdio.h>

struct statics_view {
    unsigned classes; /* A bit for each that is listed. */
    bool only_new;    /* To the baseline. */
    bool is_whole;    /* No list of writers is cut short. */
};

void statics_print_text(FILE *out, const struct audit *audit, struct statics_view view);
void statics_print_json(FILE *out, const struct audit *audit, struct statics_view view);
void statics_print_csv(FILE *out, const struct audit *audit, struct statics_view view);

#define STATICS_CAVEAT                                                                             \
    "This is an audit, not a race detector: writes through pointers are missed, and any lock "     \
    "counts as the right one. ThreadSanitizer (-fsanitize=thread) is the next step."

static inline bool statics_lists(struct statics_view view, const struct audit_entry *entry)
{
    return view.classes >> entry->class & 1 && (entry->is_new || !view.only_new);
}
