#include "report/timings.h"

#include "analysis/overview.h"
#include "analysis/timed.h"
#include "report/grid.h"

enum { MAX_ROWS = 10, NAME_WIDTH = 60 };

static char *duration_or_dash(double seconds)
{
    return isnan(seconds) ? g_strdup("-") : text_duration(seconds);
}

static void add_row(struct grid *grid, const struct profile *profile, const struct timed_row *row)
{
    const struct spread *call = &row->per_call;
    grid_take(grid, text_count(call->n));
    grid_take(grid, duration_or_dash(call->mean));
    grid_take(grid, g_strdup(row->too_short ? TOO_SHORT_MARK : NULL));
    const double others[] = { call->stddev, call->min, call->p50, call->p99, call->max };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        grid_take(grid, duration_or_dash(others[i]));
    grid_take(grid, g_strdup(site_function(profile, &row->site)->name));
    grid_take(grid, text_site(profile, &row->site));
}

bool timings_print_section(FILE *out, const struct style *style, const struct scope *scope)
{
    static const struct grid_column columns[] = {
        { .heading = "Timed calls" },
        { .heading = "mean" },
        { .heading = "", .attached = true },
        { .heading = "stddev", .spare = true },
        { .heading = "min", .spare = true },
        { .heading = "median" },
        { .heading = "p99" },
        { .heading = "max" },
        { .heading = "", .left = true, .color = "1" },
        { .heading = "", .left = true, .spare = true, .color = "2" },
    };
    g_autoptr(GArray) timed = timed_rows(scope);
    if (timed->len == 0)
        return false;
    g_autoptr(Grid) grid = grid_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        grid_add_column(grid, columns[i]);
    bool any_too_short = false;
    for (unsigned i = 0; i < MIN(timed->len, MAX_ROWS); i++) {
        const struct timed_row *row = &g_array_index(timed, struct timed_row, i);
        add_row(grid, scope->profile, row);
        any_too_short |= row->too_short;
    }
    fputc('\n', out);
    grid_print(grid, out, style);
    if (timed->len > MAX_ROWS) {
        g_autofree char *rest =
            text_counted(timed->len - MAX_ROWS, "other function", "other functions");
        fprintf(out, "  and %s\n", rest);
    }
    if (any_too_short)
        text_print_wrapped(out, style, "  " TOO_SHORT_FOOTNOTE);
    return timed->len > MAX_ROWS;
}

static void print_untimed(FILE *out, const struct style *style, const struct profile *profile,
                          const GArray *timed)
{
    const struct timed_row *worst = NULL;
    double calls = 0;
    for (unsigned i = 0; i < timed->len; i++) {
        const struct timed_row *row = &g_array_index(timed, struct timed_row, i);
        if (!(row->untimed > 0))
            continue;
        calls += row->untimed;
        if (!worst || row->untimed > worst->untimed)
            worst = row;
    }
    if (!worst)
        return;
    g_autofree char *count = text_counted(calls, "call", "calls");
    g_autofree char *name = text_shorten(site_function(profile, &worst->site)->name, NAME_WIDTH);
    g_autofree char *sentence = g_strdup_printf(
        "%s of %s%s %s counted but not timed, as happens when exit, longjmp or an exception cuts "
        "one short.",
        count, name, calls > worst->untimed ? " and others" : "", calls == 1 ? "was" : "were");
    text_print_wrapped(out, style, sentence);
}

void timings_print_remarks(FILE *out, const struct style *style, const struct scope *scope)
{
    g_autoptr(GArray) timed = timed_rows(scope);
    double clock_cost_s = overview_of(scope->profile).clock_cost_s;
    if (timed->len > 0 && clock_cost_s > 0) {
        g_autofree char *cost = text_duration(clock_cost_s);
        g_autofree char *sentence = g_strdup_printf(
            "Timed calls are in wall time, less the %s that timing each one cost.", cost);
        text_print_wrapped(out, style, sentence);
    }
    print_untimed(out, style, scope->profile, timed);
}
