#include "report/ranks.h"

#include "analysis/overview.h"
#include "report/columns.h"
#include "report/formats.h"

enum { MAX_RANGES = 8, MAX_SECTION_ROWS = 5 };
static const double NOTABLE_EXCESS = 0.02; /* Of the run's wall time. */

#define NOISE_FOOTNOTE "~ Sampling alone could make the ranks differ this much."

static char *show_ratio(G_GNUC_UNUSED const struct profile *profile, const void *row)
{
    double ratio = ((const struct imbalance_row *)row)->ratio;
    return isnan(ratio) ? g_strdup("-") : g_strdup_printf("%.2f", ratio);
}

#define ROW rank_row
const struct column rank_columns[] = {
    { "rank", "rank", AT(ID, rank) },
    { "wall", "wall", AT(AMOUNT, wall_s), .adds = true },
    { "compute", "computing", AT(AMOUNT, compute_s), .adds = true },
    { "mpi", "in MPI", AT(AMOUNT, mpi_s), .adds = true, .if_any = true },
    { "cpu", "on CPU", AT(AMOUNT, cpu_s), .adds = true },
    { "runnable", "runnable", AT(AMOUNT, runnable_s), .adds = true, .spare = true },
    { "blocked", "blocked", AT(AMOUNT, blocked_s), .adds = true, .spare = true },
    { "ending", "ending", AT(TEXT, ending), .if_varied = true },
    { "exit_status", "status", AT(ID, exit_status), .if_any = true },
    { "host", "host", AT(TEXT, host), .is_label = true },
    { 0 },
};
#undef ROW

// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EXTENT_COLUMNS(extent, kind)                                                               \
    { #extent ".sum", NULL, AT(kind, extent.sum) },                                                \
    { #extent ".mean", NULL, AT(kind, extent.mean) },                                              \
    { #extent ".min", NULL, AT(kind, extent.min) },                                                \
    { #extent ".min_rank", NULL, AT(ID, extent.min_rank) },                                        \
    { #extent ".max", NULL, AT(kind, extent.max) },                                                \
    { #extent ".max_rank", NULL, AT(ID, extent.max_rank) }
/* NOLINTEND(bugprone-macro-parentheses) */
#define SELF_COLUMNS                                                                               \
    { "self.sum", "all ranks", AT(AMOUNT, self.sum), .adds = true, .is_detail = true },            \
    { "self.mean", "mean", AT(AMOUNT, self.mean), .adds = true },                                  \
    { "self.min", "min", AT(AMOUNT, self.min) },                                                   \
    { "self.min_rank", "min rank", AT(ID, self.min_rank) },                                         \
    { "self.max", "max", AT(AMOUNT, self.max) },                                                   \
    { "self.max_rank", "max rank", AT(ID, self.max_rank) }
// clang-format on

#define ROW imbalance_row
const struct column imbalance_columns[] = {
    { "excess", "max - mean", AT(AMOUNT, excess) },
    { "noise", "~", AT(FLAG, is_noise), .footnote = NOISE_FOOTNOTE },
    { "ratio", "max/mean", AT(NUMBER, ratio), .show = show_ratio, .spare = true },
    SELF_COLUMNS,
    EXTENT_COLUMNS(total, AMOUNT),
    EXTENT_COLUMNS(calls, COUNT),
    { "name", "function", AT(TEXT, site), columns_read_name },
    { NULL, "source", AT(PLACE, site), .spare = true },
    SITE_COLUMNS,
    { 0 },
};

const struct column mpi_columns[] = {
    SELF_COLUMNS,
    EXTENT_COLUMNS(calls, COUNT),
    { "name", "call of MPI", AT(TEXT, site), columns_read_name },
    SITE_COLUMNS,
    { 0 },
};
#undef ROW

void ranks_print_extent(FILE *out, const struct style *style, const char *title,
                        struct extent extent, const char *unit)
{
    if (!(extent.sum > 0))
        return;
    g_autoptr(GString) text = g_string_new(title);
    text_append(text, "", text_in_unit(extent.mean, unit), "");
    if (extent.min < extent.max) {
        text_append(text, ", from ", text_in_unit(extent.min, unit), "");
        g_string_append_printf(text, " in rank %d", extent.min_rank);
        text_append(text, " to ", text_in_unit(extent.max, unit), "");
        g_string_append_printf(text, " in rank %d", extent.max_rank);
    }
    text_print_wrapped(out, style, text->str);
}

void ranks_print_overview(FILE *out, const struct style *style, const struct scope *scope)
{
    g_autoptr(GArray) ranks = rank_rows(scope);
    if (ranks->len == 0)
        return;
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ranks->len; i++)
        g_hash_table_add(hosts, (void *)PROFILE_ROW(ranks, rank_row, i)->host);
    g_autoptr(GString) line = g_string_new("  ");
    text_append(line, "", text_counted(ranks->len, "rank", "ranks"), "");
    text_append(line, " on ", text_counted(g_hash_table_size(hosts), "host", "hosts"), "");
    text_print_wrapped(out, style, line->str);
    ranks_print_extent(out, style, "  Computing, per rank: ",
                       ranks_extent(ranks, offsetof(struct rank_row, compute_s)), "s");
    ranks_print_extent(out, style, "  In MPI, per rank: ",
                       ranks_extent(ranks, offsetof(struct rank_row, mpi_s)), "s");
}

bool ranks_print_imbalance(FILE *out, const struct style *style, const struct scope *scope)
{
    g_autoptr(Table) table = table_new(scope, view_named("imbalance"),
                                       (struct arrangement){ .top = MAX_SECTION_ROWS }, true, NULL);
    double least_s = NOTABLE_EXCESS * overview_of(scope->profile).wall_s;
    unsigned notable = 0;
    for (; notable < table->shown; notable++) {
        const struct imbalance_row *row = table_row(table, table_entry(table, notable)->row);
        if (row->is_noise || !row->is_work || !(row->excess >= least_s))
            break;
    }
    table->shown = table->passed = notable;
    plain_print_section(out, style, table);
    return notable > 0;
}

/* "Rank 3" or "Ranks 1, 4-7", then the verb that suits it, and the rest. */
static void say_of_ranks(FILE *out, const struct style *style, const GArray *ranges,
                         const char *const verbs[2], const char *rest)
{
    if (ranges->len == 0)
        return;
    const struct rank_range *all = PROFILE_ROW(ranges, rank_range, 0);
    bool are_several = ranges->len > 1 || all->first < all->last;
    g_autoptr(GString) text = g_string_new(are_several ? "Ranks" : "Rank");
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
    text_print_wrapped(out, style, text->str);
}

static void say_missing(FILE *out, const struct style *style, const struct profile *profile,
                        const GArray *ranks)
{
    struct run run = overview_of(profile);
    g_autoptr(GArray) missing = ranks_missing(profile);
    if (ranks->len == 1 && missing->len > 0) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "This is only rank %d", PROFILE_ROW(ranks, rank_row, 0)->rank);
        if (run.rank_count > 0)
            text_append(text, " of ", text_count(run.rank_count), "");
        text_print_wrapped(out, style, g_string_append_c(text, '.')->str);
        return;
    }
    say_of_ranks(out, style, missing, (const char *[]){ "is", "are" },
                 run.job ? " missing from all figures: nothing was saved."
                         : " missing from all figures: tare saw only this host.");
}

static void say_endings(FILE *out, const struct style *style, const GArray *ranks)
{
    static const struct {
        const char *ending, *verbs[2], *rest;
    } troubles[] = {
        { "signal", { "was", "were" }, " killed by a signal." },
        { "exit", { "has", "have" }, " exited with an error." },
        { NULL, { "was", "were" }, " not seen to exit, so probably killed." },
        { "unfinished",
          { "has", "have" },
          " only a snapshot: still running, or killed together with tare." },
    };
    for (size_t t = 0; t < G_N_ELEMENTS(troubles); t++) {
        g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct rank_range));
        for (guint i = 0; i < ranks->len; i++) {
            const struct rank_row *row = PROFILE_ROW(ranks, rank_row, i);
            if (row->exit_status != 0 && g_strcmp0(row->ending, troubles[t].ending) == 0)
                ranks_add_to_ranges(ranges, row->rank, row->rank);
        }
        say_of_ranks(out, style, ranges, troubles[t].verbs, troubles[t].rest);
    }
}

void ranks_print_troubles(FILE *out, const struct style *style, const struct profile *profile)
{
    struct run run = overview_of(profile);
    if (!run.job && run.rank_count == PROFILE_NONE)
        return;
    g_autoptr(Scope) scope = scope_new(profile, SELECTION_ALL, NULL);
    g_autoptr(GArray) ranks = rank_rows(scope);
    say_missing(out, style, profile, ranks);
    say_endings(out, style, ranks);
}

void ranks_remark(FILE *out, const struct style *style, const struct scope *scope)
{
    if (scope->ranks == 0 && !scope->selection.thread && !overview_of(scope->profile).origin)
        text_print_wrapped(out, style,
                           "'mpirun -n N tare run -o FOLDER PROGRAM' records the ranks of a job.");
}
