#include "analysis/stats/sequential_test.h"

#include <math.h>

static const double ALPHA = 0.05;

/* The rounds after which the times are tested. These looks share half of ALPHA equally. Whatever
 * they have not spent goes to the final look, which happens when time runs out, regardless of
 * the results. */
static const int32_t looks[] = { SEQUENTIAL_MIN_ROUNDS, 8, 12, 16, 24, 36, 54, 80, 160, 400 };

struct rounds {
    int32_t sides, count;
    double gate;
    GRand *random;
    int32_t *order;
    double (*totals)[SEQUENTIAL_MAX_ROUNDS]; /* By side. */
};

static double alpha_at(enum stop_reason stop, int32_t rounds)
{
    const size_t look_count = G_N_ELEMENTS(looks);
    const double per_look = ALPHA / 2 / (double)look_count;
    if (stop == STOP_SETTLED)
        return per_look;
    /* A stop at the limit replaces that round's look, whereas an interruption comes after it. */
    int32_t looked_until = stop == STOP_AS_PLANNED ? 0 : rounds - (stop == STOP_AT_LIMIT);
    double left = ALPHA;
    for (size_t i = 0; i < look_count && looks[i] <= looked_until; i++)
        left -= per_look;
    return left;
}

/* Rows are tested only once, but at a moment that depended on the totals. The probability of
 * stopping early by mistake is at most half of ALPHA, so the rows get the other half. */
double sequential_test_row_alpha(enum stop_reason stop)
{
    return stop == STOP_AS_PLANNED ? ALPHA : ALPHA / 2;
}

/* Returns NULL unless all the times are known and positive. */
static double *logarithms(struct measurements times)
{
    g_autofree double *values = g_new(double, (uint32_t)times.count);
    for (int32_t i = 0; i < times.count; i++) {
        values[i] = log(times.values[i]);
        if (!isfinite(values[i]))
            return NULL;
    }
    return g_steal_pointer(&values);
}

static bool are_all_zero(struct measurements totals)
{
    for (int32_t i = 0; i < totals.count; i++)
        if (totals.values[i] != 0)
            return false;
    return totals.count > 1;
}

struct ratio sequential_test_ratio(struct measurements before, struct measurements after,
                                   bool is_paired, int32_t sides, enum stop_reason stop)
{
    /* Such as two programs that leak nothing. */
    if (are_all_zero(before) && are_all_zero(after))
        return (struct ratio){ 1, 1, 1 };
    g_autofree double *before_logs = logarithms(before), *after_logs = logarithms(after);
    if (!before_logs || !after_logs)
        return (struct ratio){ NAN, NAN, NAN };
    struct estimate change =
        t_test_difference((struct measurements){ before_logs, before.count },
                          (struct measurements){ after_logs, after.count }, is_paired, 0);
    double pairs = sides * (sides - 1) / 2.0;
    double margin = t_test_margin(change, alpha_at(stop, after.count) / pairs);
    return (struct ratio){ exp(change.value), exp(change.value - margin),
                           exp(change.value + margin) };
}

struct rounds *rounds_new(int32_t sides, double gate, guint32 seed)
{
    struct rounds *rounds = g_new(struct rounds, 1);
    *rounds = (struct rounds){ sides, .gate = gate, g_rand_new_with_seed(seed),
                               g_new(int32_t, sides), g_malloc_n(sides, sizeof *rounds->totals) };
    for (int32_t i = 0; i < sides; i++)
        rounds->order[i] = i;
    return rounds;
}

void rounds_free(struct rounds *rounds)
{
    g_rand_free(rounds->random);
    g_free(rounds->order);
    g_free(rounds->totals);
    g_free(rounds);
}

static void swap(int32_t *order, int32_t i, int32_t j)
{
    int32_t side = order[i];
    order[i] = order[j];
    order[j] = side;
}

/* A random order avoids falling into step with periodic load on the machine. Reversing it in the
 * next round cancels a steady drift. */
const int32_t *rounds_begin(struct rounds *rounds)
{
    int32_t last = rounds->sides - 1;
    if (rounds->count % 2 == 0)
        for (int32_t i = last; i > 0; i--)
            swap(rounds->order, i, g_rand_int_range(rounds->random, 0, i + 1));
    else
        for (int32_t i = 0; i < last - i; i++)
            swap(rounds->order, i, last - i);
    return rounds->order;
}

static bool excludes(struct ratio ratio, double value)
{
    return ratio.low > value || ratio.high < value;
}

static bool is_settled(const struct rounds *rounds, int32_t before, int32_t after)
{
    struct ratio ratio =
        sequential_test_ratio((struct measurements){ rounds->totals[before], rounds->count },
                              (struct measurements){ rounds->totals[after], rounds->count }, true,
                              rounds->sides, STOP_SETTLED);
    bool is_narrow = ratio.low >= 1 - SEQUENTIAL_NARROW && ratio.high <= 1 + SEQUENTIAL_NARROW;
    bool is_gated = before == 0 && !isnan(rounds->gate);
    return (is_narrow || excludes(ratio, 1)) && (!is_gated || excludes(ratio, rounds->gate));
}

static bool are_all_settled(const struct rounds *rounds)
{
    for (int32_t before = 0; before < rounds->sides; before++)
        for (int32_t after = before + 1; after < rounds->sides; after++)
            if (!is_settled(rounds, before, after))
                return false;
    return true;
}

enum stop_reason rounds_end(struct rounds *rounds, const double *totals, bool is_out_of_time)
{
    g_assert(rounds->count < SEQUENTIAL_MAX_ROUNDS);
    for (int32_t side = 0; side < rounds->sides; side++)
        rounds->totals[side][rounds->count] = totals[side];
    rounds->count++;
    if ((is_out_of_time && rounds->count >= SEQUENTIAL_MIN_ROUNDS) ||
        rounds->count == SEQUENTIAL_MAX_ROUNDS)
        return STOP_AT_LIMIT;
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++)
        if (rounds->count == looks[i] && are_all_settled(rounds))
            return STOP_SETTLED;
    return STOP_NOT_YET;
}
