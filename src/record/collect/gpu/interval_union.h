/* interval_union: the times at which a device was busy, in bounded memory. Work arrives roughly in
 * order, and work that overlaps is merged into one interval. The union keeps the latest intervals,
 * and folds older ones into their total length. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct interval {
    int64_t start_ns, end_ns;
    int64_t launched_ns;  /* When the work that began the interval was launched, or 0. */
    uint32_t first, last; /* The caller's numbers for the work that began it, and that ended it. */
};

/* All zeros is an empty union. */
struct interval_union {
    GArray *recent;
    int64_t folded_ns, folded_until_ns;
    bool needs_merging;
    bool is_unknown; /* An interval came too late to tell what it overlaps. */
};

enum { INTERVAL_UNION_RECENT = 1 << 19 };

/* Returns how many of the oldest intervals the caller must now fold, which is seldom any. */
guint interval_union_add(struct interval_union *set, struct interval interval);
/* Returns the intervals that have not been folded. They are in order, and do not touch. The result
 * is valid until the union changes. */
const struct interval *interval_union_recent(struct interval_union *set, guint *count);
/* Drops the `count` oldest intervals. The gap that follows the last of them becomes final too. */
void interval_union_fold(struct interval_union *set, guint count);
/* Returns the length of the union, or NAN if it is unknown. */
double interval_union_length_s(struct interval_union *set);
void interval_union_clear(struct interval_union *set);
