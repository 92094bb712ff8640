/* print: writes a sorted audit as text, JSON or CSV. The caller checks the stream for errors. */
#pragma once

#include "statics/audit.h"

#include <stdio.h>

struct statics_view {
    unsigned classes; /* A bit for each audit_class that is to be listed. */
    bool only_new;    /* List only the entries that are new to the baseline. */
    bool shows_all;   /* Shorten neither names nor lists of writers. */
};

void statics_print_text(FILE *out, const struct audit *audit, struct statics_view view);
void statics_print_json(FILE *out, const struct audit *audit, struct statics_view view);
void statics_print_csv(FILE *out, const struct audit *audit, struct statics_view view);

#define STATICS_CAVEAT                                                                             \
    "This is an audit, not a race detector: writes through pointers are missed, and any lock "     \
    "counts as the right one. ThreadSanitizer (-fsanitize=thread) is the next step."

/* Whether the view includes the entry. */
static inline bool statics_lists(struct statics_view view, const struct audit_entry *entry)
{
    return view.classes >> entry->class & 1 && (entry->is_new || !view.only_new);
}
