#include "report/compare/verdict.h"

#include "report/text/text.h"

#include <math.h>

/* Large changes are given as factors, since "97% less" and "3,500% more" hide their size. */
static const double FACTOR_FROM = 1.5;
static const double SAME_BELOW = 1.00005; /* It would be shown as 0.00%. */

char verdict_letter(const struct comparison *comparison, const struct side *side)
{
    return (char)('A' + (side - PROFILE_ROW(comparison->sides, side, 0)));
}

const char *verdict_name(const struct comparison *comparison, enum verdict verdict)
{
    static const char *const names[][2] = {
        [VERDICT_TOO_FEW_RUNS] = { "too few runs", "too few runs" },
        [VERDICT_NO_DIFFERENCE] = { "no difference", "no difference" },
        [VERDICT_FASTER] = { "lower", "faster" },
        [VERDICT_SLOWER] = { "higher", "slower" },
    };
    return names[verdict][comparison_is_by_time(comparison)];
}

char *verdict_basis_heading(const struct comparison *comparison)
{
    char *heading = g_strdup(comparison_basis(comparison)->label);
    /* A label that is only a name keeps its case. */
    if (!g_str_equal(heading, comparison_basis(comparison)->name))
        heading[0] = g_ascii_toupper(heading[0]);
    return heading;
}

/* Returns the number of decimals needed to show a difference of `step`. */
static int decimals_for(double step)
{
    return (int)fmin(fmax(-floor(log10(step)), 0), 6);
}

static int ratio_decimals(const struct contrast *contrast)
{
    double ratio = contrast->ratio, step = fmax((ratio - contrast->low) / 3, ratio / 500);
    return decimals_for(isnan(contrast->low) ? ratio / 50 : fmin(step, ratio / 15));
}

char *verdict_ratio(const struct contrast *contrast)
{
    if (isnan(contrast->ratio))
        return NULL;
    return g_strdup_printf("%.*f", ratio_decimals(contrast), contrast->ratio);
}

/* The bounds are rounded outwards. More decimals are used if rounding would reach 0, or would
 * include 1 although the verdict says that the sides differ. */
char *verdict_interval(const struct contrast *contrast)
{
    if (isnan(contrast->low))
        return NULL;
    for (int decimals = ratio_decimals(contrast);; decimals++) {
        double steps = pow(10, decimals);
        double low = floor(contrast->low * steps) / steps;
        double high = ceil(contrast->high * steps) / steps;
        bool agrees = contrast->verdict == VERDICT_NO_DIFFERENCE || low > 1 || high < 1;
        if ((agrees && low > 0) || decimals >= 6)
            return g_strdup_printf("%.*f to %.*f", decimals, low, decimals, high);
    }
}

static char *percent(double fraction)
{
    double size = 100 * fabs(fraction);
    return g_strdup_printf("%.*f%%", size < 9.95 ? 1 + (size < 0.095) : 0, size);
}

static char *describe_ratio(double ratio)
{
    g_autofree char *share = percent(ratio - 1);
    double factor = fmax(ratio, 1 / ratio);
    if (factor < SAME_BELOW)
        return g_strdup("the same time");
    if (factor < FACTOR_FROM)
        return g_strdup_printf("%s %s time", share, ratio < 1 ? "less" : "more");
    g_autofree char *times = g_strdup_printf("%.*f", factor < 9.95, factor);
    if (ratio > 1)
        return g_strdup_printf("%s times as long", times);
    if (factor > 100)
        return g_strdup_printf("1/%s of the time", times);
    return g_strdup_printf("%s less time, a %s-fold speed-up", share, times);
}

/* Like describe_ratio, for a total other than wall time: "12% higher". */
static char *describe_total_ratio(double ratio)
{
    g_autofree char *share = percent(ratio - 1);
    if (fmax(ratio, 1 / ratio) < SAME_BELOW)
        return g_strdup("the same");
    if (ratio < FACTOR_FROM)
        return g_strdup_printf("%s %s", share, ratio < 1 ? "lower" : "higher");
    return g_strdup_printf("%.*f times as high", ratio < 9.95, ratio);
}

/* Returns why the totals of a contrast have no ratio, as a clause. */
static char *explain_missing_ratio(const struct comparison *comparison,
                                   const struct contrast *contrast)
{
    bool is_unknown = isnan(contrast->before->mean_total + contrast->after->mean_total);
    return g_strdup_printf("the total of %s is %s in some run", comparison_basis(comparison)->label,
                           is_unknown ? "unknown" : "0");
}

/* Like verdict_of_pair, for a total other than wall time. */
static char *describe_totals(const struct comparison *comparison, const struct contrast *contrast,
                             char a, char b)
{
    const char *label = comparison_basis(comparison)->label;
    if (isnan(contrast->ratio)) {
        g_autofree char *reason = explain_missing_ratio(comparison, contrast);
        return g_strdup_printf("There is no verdict, because %s.", reason);
    }
    g_autofree char *change = describe_total_ratio(contrast->ratio);
    if (contrast->verdict == VERDICT_TOO_FEW_RUNS)
        return g_strdup_printf("There are too few runs for a verdict. Against %c, %c's total of %s "
                               "is %s, but a single run cannot show how much runs vary.",
                               a, b, label, change);
    if (contrast->verdict != VERDICT_NO_DIFFERENCE)
        return g_strdup_printf("%c is %s than %c in %s: its total is %s.", b,
                               verdict_name(comparison, contrast->verdict), a, label, change);
    if (contrast->high < contrast->low * SAME_BELOW)
        return g_strdup_printf("%c shows no difference from %c in %s.", b, a, label);
    g_autofree char *low = describe_total_ratio(contrast->low);
    g_autofree char *high = describe_total_ratio(contrast->high);
    return g_strdup_printf("%c shows no difference from %c in %s: its total may be from %s to %s.",
                           b, a, label, low, high);
}

static char *describe_no_verdict(const struct comparison *comparison,
                                 const struct contrast *contrast, char a, char b)
{
    const char *start = "There are too few runs for a verdict";
    if (!isnan(contrast->ratio)) {
        g_autofree char *change = describe_ratio(contrast->ratio);
        return g_strdup_printf("%s. Against %c, %c took %s, but a single run cannot show how much "
                               "runs vary.",
                               start, a, b, change);
    }
    double ratio = contrast->after->spent / contrast->before->spent;
    if (!isnormal(ratio) || ratio < 0)
        return g_strdup_printf("%s, and wall time is unknown.", start);
    g_autofree char *total =
        fabs(ratio - 1) < 1e-9 ? g_strdup("the same as")
        : fabs(ratio - 1) < 0.5
            ? g_strdup_printf("%.3g%% %s", 100 * fabs(ratio - 1), ratio < 1 ? "below" : "above")
            : g_strdup_printf("%.3g times", ratio);
    return g_strdup_printf("%s, and wall time is unknown. In %s, %c's total is %s %c's.", start,
                           unit_kind_of(comparison->unit) == UNIT_KIND_TIME ? "seconds"
                                                                            : comparison->unit,
                           b, total, a);
}

char *verdict_of_pair(const struct comparison *comparison, const struct contrast *contrast)
{
    char a = verdict_letter(comparison, contrast->before);
    char b = verdict_letter(comparison, contrast->after);
    if (!comparison_is_by_wall(comparison))
        return describe_totals(comparison, contrast, a, b);
    if (contrast->verdict == VERDICT_TOO_FEW_RUNS)
        return describe_no_verdict(comparison, contrast, a, b);
    if (contrast->verdict == VERDICT_NO_DIFFERENCE) {
        g_autofree char *less = percent(fmax(contrast->low, 0.01) - 1);
        g_autofree char *more = describe_ratio(contrast->high);
        return g_strdup_printf(
            "%c shows no difference from %c: it may take from %s%s less%s to %s.", b, a,
            contrast->low < 0.01 ? "over " : "", less, contrast->high < FACTOR_FROM ? "" : " time",
            more);
    }
    g_autofree char *change = describe_ratio(contrast->ratio);
    return g_strdup_printf("%c is %s than %c: it takes %s.", b,
                           verdict_name(comparison, contrast->verdict), a, change);
}

/* Returns the letters of the sides that are not significantly slower than any other. */
static GString *find_unbeaten(const struct comparison *comparison)
{
    bool is_beaten[COMPARISON_MAX_SIDES] = { false };
    for (guint i = 0; i < comparison->contrasts->len; i++) {
        const struct contrast *pair = PROFILE_ROW(comparison->contrasts, contrast, i);
        is_beaten[verdict_letter(comparison, pair->before) - 'A'] |=
            pair->verdict == VERDICT_FASTER;
        is_beaten[verdict_letter(comparison, pair->after) - 'A'] |= pair->verdict == VERDICT_SLOWER;
    }
    GString *letters = g_string_new(NULL);
    for (guint i = 0; i < comparison->sides->len; i++)
        if (!is_beaten[i])
            g_string_append_c(letters, (char)('A' + i));
    return letters;
}

char *verdict_of_all(const struct comparison *comparison)
{
    guint count = comparison->sides->len;
    if (count == 2)
        return verdict_of_pair(comparison, PROFILE_ROW(comparison->contrasts, contrast, 0));
    g_autofree char *winner =
        comparison_is_by_wall(comparison)
            ? g_strdup("the fastest")
            : g_strconcat("the lowest in ", comparison_basis(comparison)->label, NULL);
    for (guint i = 0; i < comparison->contrasts->len; i++)
        if (PROFILE_ROW(comparison->contrasts, contrast, i)->verdict == VERDICT_TOO_FEW_RUNS)
            return g_strdup_printf("There are too few runs to say which is %s.", winner);
    g_autoptr(GString) best = find_unbeaten(comparison);
    if (best->len == count || best->len == 0)
        return g_strdup_printf("The %u show no difference that ranks them.", count);
    if (best->len == 1)
        return g_strdup_printf("%s is %s of the %u.", best->str, winner, count);
    for (gssize at = (gssize)best->len - 1, last = at; at > 0; at--)
        g_string_insert(best, at, at == last ? " and " : ", ");
    return g_strdup_printf("%s are %s of the %u, and show no difference from each other.",
                           best->str, winner, count);
}

static char *explain_time_gate(const struct comparison *comparison,
                               const struct gate_result *result, char b)
{
    const struct contrast *contrast = result->contrast;
    if (result->outcome == GATE_PASSED)
        return g_strdup_printf("%c is within the limit", b);
    if (!comparison_is_by_wall(comparison)) {
        g_autofree char *change = describe_total_ratio(contrast->ratio);
        return g_strdup_printf("%c's total of %s is %s", b, comparison_basis(comparison)->label,
                               change);
    }
    g_autofree char *change = describe_ratio(contrast->ratio);
    return g_strdup_printf("%c takes %s", b, change);
}

static char *explain_calls_gate(const struct gate_result *result, char b)
{
    g_autofree char *before = text_count(result->calls_before);
    g_autofree char *after = text_counted(result->calls_after, "counted call", "counted calls");
    g_autofree char *offenders =
        text_counted(result->offenders->len, "function is", "functions are");
    return g_strdup_printf("%c makes %s in all, against %s%s%s%s", b, after, before,
                           result->offenders->len ? ", and " : "",
                           result->offenders->len ? offenders : "",
                           result->offenders->len ? " past the limit" : "");
}

static char *explain_heap_gate(const struct gate_result *result, char b)
{
    double before = result->heap_before.value, after = result->heap_after.value;
    if (isnan(before + after))
        return g_strdup_printf("the heap of %c was not recorded in all of its processes",
                               isnan(before) ? 'A' : b);
    GString *text = g_string_new(NULL);
    g_string_append_c(text, b);
    if (result->gate == GATE_PEAK) {
        text_append(text, "'s heap peaks at ", text_bytes(after), "");
        text_append(text, ", against ", text_bytes(before), "");
    } else {
        text_append(text, " makes ", text_counted(after, "allocation", "allocations"), "");
        text_append(text, ", against ", text_count(before), "");
    }
    if (result->outcome == GATE_UNDECIDED)
        g_string_append(text, ", and these estimates are too near the limit to tell");
    return g_string_free(text, false);
}

static const char *advise_on_noise(struct design design)
{
    if (!design.is_paired)
        return "record more runs of each side, or use -c";
    return design.stop == STOP_AS_PLANNED ? "raise --runs, or use a quieter machine"
                                          : "raise --max-time, or use a quieter machine";
}

static char *explain_undecided(const struct comparison *comparison,
                               const struct gate_result *result, char b)
{
    if (result->undecided_reason == UNDECIDED_ENDING)
        return g_strdup_printf("%c did not end as A did, so it may have done less work", b);
    if (result->undecided_reason == UNDECIDED_INCOMPLETE)
        return g_strdup_printf("%c's profile covers only part of its work", b);
    if (result->undecided_reason == UNDECIDED_UNCOUNTED_THREADS)
        return g_strdup_printf("some of %c's threads were not counted, and all of A's were", b);
    if (result->undecided_reason == UNDECIDED_HALF_COUNTED)
        return g_strdup_printf("the calls of %s are known on one side only; choose the functions "
                               "to check with --filter",
                               result->half_counted->name);
    if (result->gate >= GATE_ALLOCATIONS)
        return explain_heap_gate(result, b);
    bool is_by_wall = comparison_is_by_wall(comparison);
    if (result->undecided_reason == UNDECIDED_NOISE) {
        g_autofree char *worst =
            (is_by_wall ? describe_ratio : describe_total_ratio)(result->contrast->high);
        return g_strdup_printf("the runs vary so much that %c%s up to %s; %s", b,
                               is_by_wall ? " may take" : "'s total may be", worst,
                               advise_on_noise(comparison->design));
    }
    if (result->gate == GATE_CALLS)
        return g_strdup("no function that it covers was counted on both sides");
    if (!is_by_wall && isnan(result->contrast->ratio))
        return explain_missing_ratio(comparison, result->contrast);
    return g_strconcat(
        "it needs the ", is_by_wall ? "wall times" : "totals", " of two runs or more on each side",
        comparison->design.is_paired ? "" : "; use -c, or 'tare run --runs 5'", NULL);
}

char *verdict_of_gate(const struct comparison *comparison, const struct gate_result *result)
{
    static const char *const outcomes[] = { "passed", "failed", "cannot be decided" };
    char b = verdict_letter(comparison, result->contrast->after);
    g_autofree char *reason = result->outcome == GATE_UNDECIDED
                                  ? explain_undecided(comparison, result, b)
                              : result->gate == GATE_TIME ? explain_time_gate(comparison, result, b)
                              : result->gate == GATE_CALLS ? explain_calls_gate(result, b)
                                                           : explain_heap_gate(result, b);
    return g_strdup_printf("--%s %g%% %s: %s", gate_names[result->gate], 100 * result->limit,
                           outcomes[result->outcome], reason);
}
