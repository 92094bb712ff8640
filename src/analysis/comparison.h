/* comparison: what differs between two or more profiles, and whether chance can explain it. It
 * borrows the profiles and their strings. Unknown is NAN. docs/compare.md has the method. */
#pragma once

#include "analysis/scope.h"
#include "analysis/site.h"
#include "analysis/stopping.h"

/* One of the things that are compared. Figures are means over its runs that give times. */
struct side {
    const char *label;
    const struct profile *profile;
    const char *metric;
    int32_t runs;
    double wall_s, wall_stddev_s, wall_min_s, wall_max_s;
    double user_s, system_s;
    double gpu_s; /* Unknown if it gave no device any work. */
    double peak_bytes;
    double spent; /* By all its functions, in the comparison's unit. If unknown, it has no rows. */
    struct scope *scope;
};

enum verdict { VERDICT_TOO_FEW_RUNS, VERDICT_NO_DIFFERENCE, VERDICT_FASTER, VERDICT_SLOWER };
extern const char *const verdict_names[]; /* "too few runs" and so on. */

enum topic { TOPIC_FUNCTIONS, TOPIC_WAITS, TOPIC_GPU, TOPIC_ZONES, TOPIC_COUNT };

enum presence {
    PRESENCE_BOTH, /* Or on one side only, but in too few samples to say that the other lacks it. */
    PRESENCE_NEW,
    PRESENCE_VANISHED,
    PRESENCE_WAS_INLINED, /* New as a function, though its code ran before too. */
    PRESENCE_NOW_INLINED,
};

/* One function, wait, piece of GPU work or zone, on both sides. Amounts are those of the mean run:
 * a function's self amount in the comparison's unit, and for the others seconds. */
struct change {
    const char *name; /* For a function or a wait, a matching key. */
    const char *kind; /* Of a wait or of GPU work, such as "lock" or "kernel"; else NULL. */
    const struct profile *profile; /* That of the site: the later side, if it has the row. */
    struct site site;
    double before, after;
    double calls_before, calls_after;
    bool is_significant;
    enum presence presence;
    struct wait wait; /* For a wait: its kind, and its call and object if they never vary. */
    bool is_idle;     /* For most of its time: see idleness.h. */
};

/* A later side against an earlier. */
struct contrast {
    const struct side *before, *after;
    enum verdict verdict;
    double ratio, low, high; /* Of wall time, after over before, and its 95% interval. */
    /* Of struct change, the largest change first. NULL unless `before` is the first side. */
    GArray *changes[TOPIC_COUNT];
};

/* How the runs were made. All zeros suits profiles that were recorded apart. */
struct design {
    bool is_paired; /* The sides took turns, so their n-th runs belong together. */
    enum stop stop;
};

typedef struct comparison {
    struct design design;
    const char *unit;
    GArray *sides;
    /* Every pair of sides: B against A, C against A and so on, and only then C against B. */
    GArray *contrasts;
    GStringChunk *names;
} Comparison;

enum { COMPARISON_MAX_SIDES = 26 };

struct contender {
    const char *label; /* Such as its path or its command. */
    const struct profile *profile;
};

/* Takes two contenders or more. Fails if one lacks the selection, or if their units differ. */
struct comparison *comparison_new(const struct contender *contenders, int32_t count,
                                  struct selection selection, struct design design, GError **err);
void comparison_free(struct comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* A function's name without what compilers add to their copies of it, such as .isra.0, which
 * changes from build to build. The caller frees it. */
char *comparison_key(const char *name);
