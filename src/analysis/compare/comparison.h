/* comparison: finds what differs between two or more profiles, called sides, and whether the
 * differences are statistically significant. A comparison borrows the profiles and their
 * strings. An unknown number is NAN. docs/compare.md describes the method. */
#pragma once

#include "analysis/location.h"
#include "analysis/scope.h"
#include "analysis/stats/sequential_test.h"

/* One of the profiles being compared. Its figures are means over its timed runs. */
struct side {
    const char *label;
    const struct profile *profile;
    const char *metric;
    int32_t runs;
    double wall_s, wall_stddev_s, wall_min_s, wall_max_s;
    double user_s, system_s;
    double gpu_s; /* NAN if it gave no work to a GPU. */
    double peak_bytes;
    /* The sum over all functions, in the comparison's unit. NAN if nothing was sampled. */
    double spent;
    struct scope *scope;
};

enum verdict { VERDICT_TOO_FEW_RUNS, VERDICT_NO_DIFFERENCE, VERDICT_FASTER, VERDICT_SLOWER };
extern const char *const verdict_names[]; /* "too few runs" and so on. */

enum change_topic { TOPIC_FUNCTIONS, TOPIC_WAITS, TOPIC_GPU, TOPIC_ZONES, TOPIC_COUNT };

enum presence {
    /* Also used if one side lacks the row, but has too few samples to be sure of that. */
    PRESENCE_BOTH,
    PRESENCE_NEW,
    PRESENCE_VANISHED,
    PRESENCE_WAS_INLINED, /* The function is new, but its code ran inlined before. */
    PRESENCE_NOW_INLINED,
};

/* One function, wait, piece of GPU work or zone on two sides. `before` and `after` are amounts
 * in the mean run: self amounts in the comparison's unit for a function, and seconds for the
 * others. */
struct change {
    /* For a function or a wait, this has no compiler suffix: see comparison_key. */
    const char *name;
    const char *kind; /* Of a wait or of GPU work, such as "lock" or "kernel"; else NULL. */
    /* The profile that `site` refers to: the later side's, if it has the row. */
    const struct profile *profile;
    struct location location;
    double before, after;
    double calls_before, calls_after;
    bool is_significant;
    enum presence presence;
    struct wait wait; /* For a wait: its kind, and its call and object if they never vary. */
    bool is_idle;     /* The wait is idle for most of its time: see idleness.h. */
};

/* The result of comparing a later side with an earlier one. */
struct contrast {
    const struct side *before, *after;
    enum verdict verdict;
    /* The ratio of wall times, `after` over `before`, and its 95% confidence interval. */
    double ratio, low, high;
    /* For each topic, an array of struct change with the largest first. They are NULL unless
     * `before` is the first side. */
    GArray *changes[TOPIC_COUNT];
};

/* How the runs were made, which decides the statistical test. All zeros means that the profiles
 * were recorded separately. */
struct design {
    bool is_paired; /* The sides ran in rounds, so their n-th runs form a pair. */
    enum stop_reason stop;
};

typedef struct comparison {
    struct design design;
    const char *unit;
    GArray *sides;
    /* A struct contrast for every pair of sides. The pairs with A come first: B against A, C
     * against A and so on, then C against B. */
    GArray *contrasts;
    GStringChunk *names;
} Comparison;

enum { COMPARISON_MAX_SIDES = 26 };

struct compare_input {
    const char *label; /* Such as its path or its command. */
    const struct profile *profile;
};

/* Compares `count` inputs, from 2 to COMPARISON_MAX_SIDES. Fails if one of them lacks the
 * selected metric, rank or thread, or if their units differ. */
struct comparison *comparison_new(const struct compare_input *inputs, int32_t count,
                                  struct selection selection, struct design design, GError **err);
void comparison_free(struct comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Returns `name` without the suffixes that compilers add to copies of a function, such as
 * .isra.0, which change from build to build. The caller frees it. */
char *comparison_key(const char *name);
