/* comparison: finds what differs between two or more profiles, called sides, and whether the
 * differences are statistically significant. A comparison borrows the profiles and their
 * strings. An unknown number is NAN. docs/compare.md describes the method. */
#pragma once

#include "analysis/compare/side.h"
#include "analysis/stats/sequential_test.h"

/* For a total that is not a time, "faster" means lower and "slower" means higher. */
enum verdict { VERDICT_TOO_FEW_RUNS, VERDICT_NO_DIFFERENCE, VERDICT_FASTER, VERDICT_SLOWER };

/* The result of comparing a later side with an earlier one. */
struct contrast {
    const struct side *before, *after;
    enum verdict verdict;
    /* The ratio of the sides' totals, `after` over `before`, and its 95% confidence interval. */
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
    const char *by; /* The name of the total that decides the verdict, or NULL for wall time. */
};

typedef struct comparison {
    struct design design;
    const char *unit; /* The unit of the sides' metric. */
    GArray *sides;
    /* A struct contrast for every pair of sides. The pairs with A come first: B against A, C
     * against A and so on, then C against B. */
    GArray *contrasts;
    GStringChunk *names;
} Comparison;

enum { COMPARISON_MAX_SIDES = 26 };

/* Compares `count` inputs, from 2 to COMPARISON_MAX_SIDES. Fails if one of them lacks the
 * selected metric, rank or thread, or if their units differ. */
struct comparison *comparison_new(const struct compare_input *inputs, int32_t count,
                                  struct selection selection, struct design design, GError **err);
void comparison_free(struct comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Returns the description of the total that the verdicts are based on. */
static inline const struct totals *comparison_basis(const struct comparison *comparison)
{
    return &PROFILE_ROW(comparison->sides, side, 0)->totals;
}

static inline bool comparison_is_by_wall(const struct comparison *comparison)
{
    return g_str_equal(comparison_basis(comparison)->name, METRIC_WALL);
}

static inline bool comparison_is_by_time(const struct comparison *comparison)
{
    return unit_kind_of(comparison_basis(comparison)->unit) == UNIT_KIND_TIME;
}
