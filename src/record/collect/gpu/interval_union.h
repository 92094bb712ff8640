/* interval_union: measures the union of intervals that arrive roughly in order, in bounded memory.
 * It keeps the latest intervals, and reduces older ones to their total length. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros is an empty union. */
struct interval_union {
    GArray *recent;
    int64_t folded_ns, folded_until_ns;
    bool is_unknown; /* An interval came too late to tell what it overlaps. */
};

enum { INTERVAL_UNION_RECENT = 1 << 19 };

void interval_union_add(struct interval_union *set, int64_t start_ns, int64_t end_ns);
/* Returns the length of the union, or NAN if it is unknown. */
double interval_union_length_s(struct interval_union *set);
void interval_union_clear(struct interval_union *set);
