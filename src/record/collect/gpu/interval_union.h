/* interval_union: the length of the union of intervals that come roughly in order, in bounded
 * memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros to begin with. */
struct coverage {
    GArray *recent;
    int64_t folded_ns, folded_until_ns;
    bool is_unknown; /* An interval came too late to tell what it overlaps. */
};

enum { COVERAGE_RECENT = 1 << 19 };

void coverage_add(struct coverage *coverage, int64_t start_ns, int64_t end_ns);
double coverage_s(struct coverage *coverage); /* Or NAN. */
void coverage_clear(struct coverage *coverage);
