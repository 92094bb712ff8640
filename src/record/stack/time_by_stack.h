/* time_by_stack: where one thread was seen, for one measure. The kernel knows the total; samples
 * only divide it. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

/* All zeros is an empty tally. */
struct tally {
    struct index places; /* The node and the wait. */
    GArray *entries;
};

struct tally_entry {
    int64_t certain_ns; /* The thread was there at both ends, and did not run between. */
    int64_t likely_ns;
    int64_t samples;
};

void tally_clear(struct tally *tally);
struct tally_entry *tally_at(struct tally *tally, uint32_t node, int32_t wait);
struct tally_entry tally_sum(const struct tally *tally);

/* What the two kinds of time in a tally are multiplied by. */
struct tally_scale {
    double certain, likely;
};

struct tally_scale tally_scale_to(struct tally_entry sum, struct tally_entry given);
/* Appends a cost for each entry. Its thread and measure are those of the cost that is given. */
void tally_append(const struct tally *tally, struct tally_scale scale, struct cost cost,
                  GArray *costs);
/* Appends costs, like the one given, that add up to total_ns. Likely time is scaled to fit, but up
 * by no more than slack_ns: a larger gap is left to the given cost's own node. */
void tally_divide(const struct tally *tally, int64_t total_ns, int64_t slack_ns, struct cost rest,
                  GArray *costs);
