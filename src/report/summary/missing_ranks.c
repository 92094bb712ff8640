#include "report/summary/missing_ranks.h"

#include "analysis/overview.h"
#include "analysis/ranks/ranks.h"

#include <signal.h>

enum { MAX_RANGES = 8 };

/* Builds a sentence that starts with "Rank 3" or "Ranks 1, 4-7" and a verb that agrees with it. */
static void say_of_ranks(GPtrArray *sentences, const GArray *ranges, const char *const verbs[2],
                         const char *rest)
{
    if (ranges->len == 0)
        return;
    const struct rank_range *all = PROFILE_ROW(ranges, rank_range, 0);
    bool are_several = ranges->len > 1 || all->first < all->last;
    GString *text = g_string_new(are_several ? "Ranks" : "Rank");
    double more = 0;
    for (guint i = 0; i < ranges->len; i++) {
        if (i >= MAX_RANGES) {
            more += 1.0 + all[i].last - all[i].first;
            continue;
        }
        g_string_append_printf(text, "%s %d", i ? "," : "", all[i].first);
        if (all[i].first < all[i].last)
            g_string_append_printf(text, "-%d", all[i].last);
    }
    if (more > 0)
        text_append(text, " and ", text_count(more), " more");
    g_string_append_printf(text, " %s%s", verbs[are_several], rest);
    g_ptr_array_add(sentences, g_string_free(text, false));
}

static void say_missing(GPtrArray *sentences, const struct profile *profile, const GArray *ranks)
{
    struct run run = overview_of(profile);
    g_autoptr(GArray) missing = ranks_missing(profile);
    if (ranks->len == 1 && missing->len > 0) {
        GString *text = g_string_new(NULL);
        g_string_printf(text, "This is only rank %d", PROFILE_ROW(ranks, rank_row, 0)->rank);
        if (run.rank_count > 0)
            text_append(text, " of ", text_count(run.rank_count), "");
        g_ptr_array_add(sentences, g_string_free(g_string_append_c(text, '.'), false));
        return;
    }
    say_of_ranks(sentences, missing, (const char *[]){ "is", "are" },
                 run.job ? " missing from all figures: nothing was saved."
                         : " missing from all figures: tare saw only this host.");
}

struct fate {
    const char *ending;
    bool is_snapshot;
    const char *verbs[2], *rest;
    int signal; /* 0 matches any failure. */
};

static void say_fate(GPtrArray *sentences, const GArray *ranks, const struct fate *fate)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct rank_range));
    for (guint i = 0; i < ranks->len; i++) {
        const struct rank_row *row = PROFILE_ROW(ranks, rank_row, i);
        if (g_strcmp0(row->ending, fate->ending) == 0 && row->is_snapshot == fate->is_snapshot &&
            (fate->signal ? row->exit_status == 128 + fate->signal : row->exit_status != 0))
            ranks_add_to_ranges(ranges, row->rank, row->rank);
    }
    say_of_ranks(sentences, ranges, fate->verbs, fate->rest);
}

/* Each signal gets its own sentence, which sets a rank that crashed apart from those that the
 * launcher then killed. */
static void say_endings(GPtrArray *sentences, const GArray *ranks)
{
    static const struct fate fates[] = {
        { "exit", false, { "has", "have" }, .rest = " exited with an error." },
        { NULL, false, { "was", "were" }, .rest = " not seen to exit, so probably killed." },
        { "unfinished", false, { "was", "were" }, .rest = " still running when recording ended." },
        { "unfinished",
          true,
          { "has", "have" },
          .rest = " only a snapshot: still running, or killed together with tare." },
    };
    for (int signal = 1; signal < NSIG; signal++) {
        g_autofree char *name = text_signal(signal);
        g_autofree char *rest = g_strdup_printf(" killed by %s.", name);
        say_fate(sentences, ranks,
                 &(struct fate){ "signal", false, { "was", "were" }, rest, signal });
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fates); i++)
        say_fate(sentences, ranks, &fates[i]);
    if (ranks_are_cut_unevenly(ranks))
        g_ptr_array_add(sentences, g_strdup("A snapshot covers less of the job than other ranks' "
                                            "figures do, which will look like imbalance."));
}

static void say_sizes(GPtrArray *sentences, const GArray *runs)
{
    int32_t first = MAX(PROFILE_ROW(runs, run, 0)->rank_count, 1);
    for (guint i = 1; i < runs->len; i++) {
        int32_t other = MAX(PROFILE_ROW(runs, run, i)->rank_count, 1);
        if (other != first) {
            g_ptr_array_add(sentences, g_strdup_printf("This is the mean of jobs of different "
                                                       "sizes, such as %d and %d ranks.",
                                                       first, other));
            return;
        }
    }
}

static bool has_job(const GArray *runs)
{
    for (guint i = 0; i < runs->len; i++)
        if (PROFILE_ROW(runs, run, i)->job || PROFILE_ROW(runs, run, i)->rank_count != PROFILE_NONE)
            return true;
    return false;
}

GPtrArray *missing_ranks_of(const struct profile *profile)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    if (!has_job(profile->runs))
        return sentences;
    g_autoptr(Scope) scope = scope_new(profile, SELECTION_ALL, NULL);
    g_autoptr(GArray) ranks = rank_rows(scope);
    say_missing(sentences, profile, ranks);
    say_endings(sentences, ranks);
    say_sizes(sentences, profile->runs);
    return sentences;
}

void missing_ranks_print(FILE *out, const struct style *style, const struct profile *profile)
{
    g_autoptr(GPtrArray) sentences = missing_ranks_of(profile);
    for (guint i = 0; i < sentences->len; i++)
        text_print_wrapped(out, style, sentences->pdata[i]);
}

void missing_ranks_print_without(FILE *out, const struct style *style, const struct scope *scope,
                                 const struct measure *metric)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) ranges = ranks_without_metric(scope, metric);
    g_autofree char *rest = g_strdup_printf(
        " not record %s%s. Totals and means cover only what was recorded.", metric->label,
        overview_timed_runs(scope->profile) > 1 ? " in one or more of the runs" : "");
    say_of_ranks(sentences, ranges, (const char *[]){ "did", "did" }, rest);
    if (sentences->len > 0)
        text_print_wrapped(out, style, sentences->pdata[0]);
}
