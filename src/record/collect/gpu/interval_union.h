/* interval_union: the length of the union of intervals that come roughly in order, in bounded
 * memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros to begin with. */
struct interval_union {
    GArray *recent;
    int64_t folded_ns, folded_until_ns;
    bool is_unknown; /* An interval came too late to tell what it overlaps. */
};

enum { INTERVAL_UNION_RECENT = 1 << 19 };

void interval_union_add(struct interval_union *coverage, int64_t start_ns, int64_t end_ns);
double interval_union_length_s(struct interval_union *coverage); /* Or NAN. */
void interval_union_clear(struct interval_union *coverage);
