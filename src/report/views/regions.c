#include "report/views/regions.h"

#include "analysis/overview.h"
#include "report/table/columns.h"

static const double NOTABLE_PART = 0.1, NOTABLE_IMBALANCE = 1.15, LEAST_S = 0.05;
enum { NAME_WIDTH = 60 };

static char *show_threads(G_GNUC_UNUSED const struct profile *profile, const void *row)
{
    double threads = ((const struct region_row *)row)->threads;
    return isnan(threads) ? g_strdup("-") : g_strdup_printf("%g", round(10 * threads) / 10);
}

static char *show_imbalance(G_GNUC_UNUSED const struct profile *profile, const void *row)
{
    double ratio = ((const struct region_row *)row)->imbalance;
    return isnan(ratio) ? g_strdup("-") : g_strdup_printf("%.2f", ratio);
}

#define ROW region_row
const struct column region_columns[] = {
    { "wall", "wall", AT(AMOUNT, wall_s), .adds = true },
    { "calls", "calls", AT(COUNT, calls), .adds = true },
    { "threads", "threads", AT(NUMBER, threads), .show = show_threads },
    { "work", NULL, AT(AMOUNT, work_s), .adds = true },
    { "runnable", NULL, AT(AMOUNT, runnable_s), .adds = true },
    { "efficiency", "efficiency", AT(SHARE, efficiency) },
    { "imbalance", "max/mean", AT(NUMBER, imbalance), .show = show_imbalance },
    { "lost", "lost", AT(AMOUNT, lost_s), .adds = true },
    { "name", "region", AT(TEXT, location), columns_read_name },
    { NULL, "source", AT(PLACE, location), .spare = true },
    LOCATION_COLUMNS,
    { 0 },
};
#undef ROW

static bool lacked_cores(const struct region_row *row)
{
    return row->efficiency < 1 - NOTABLE_PART && row->runnable_s > row->lost_s * row->threads / 2;
}

void regions_remark(FILE *out, const struct style *style, const struct scope *scope)
{
    g_autoptr(GArray) rows = region_rows(scope);
    if (rows->len == 0) {
        text_print_wrapped(out, style,
                           "'tare run' records the parallel regions of libgomp and libomp, unless "
                           "that library is linked statically or its calls are counted.");
        return;
    }
    text_print_wrapped(out, style,
                       "Efficiency is the part of its threads' time in which they computed, and "
                       "max/mean compares the busiest of them with the team.");
    if (lacked_cores(PROFILE_ROW(rows, region_row, 0)))
        text_print_wrapped(out, style, "The threads lost much of that time waiting for a core.");
}

static void print_spinning(FILE *out, const struct style *style, const struct scope *scope)
{
    double spinning_s = 0;
    if (measures_find(scope->profile, MEASURE_SPINNING) == PROFILE_NONE)
        return;
    for (struct spending s = scope_spending(scope, MEASURE_SPINNING); spending_next(&s);)
        spinning_s += s.value;
    if (spinning_s < fmax(NOTABLE_PART * scope->spent, LEAST_S))
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    text_append(line, "  ", text_percent(spinning_s / scope->spent),
                " of the CPU time was only waiting; --metric spinning shows where.");
    text_print_wrapped(out, style, line->str);
}

static void print_worst_region(FILE *out, const struct style *style, const struct scope *scope)
{
    g_autoptr(GArray) rows = region_rows(scope);
    const struct region_row *worst = NULL;
    double least_s = fmax(NOTABLE_PART * overview_of(scope->profile).wall_s, LEAST_S);
    for (guint i = 0; i < rows->len; i++) {
        const struct region_row *row = PROFILE_ROW(rows, region_row, i);
        if (row->threads > 1 && row->lost_s / MAX(scope->ranks, 1) >= least_s &&
            (!worst || row->lost_s > worst->lost_s))
            worst = row;
    }
    if (!worst)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    text_append(line, "  The region ",
                text_shorten(location_function(scope->profile, &worst->location)->name, NAME_WIDTH),
                "");
    text_append(line, " used its ", show_threads(scope->profile, worst), " threads");
    text_append(line, " only ", text_percent(worst->efficiency), " of the time");
    if (lacked_cores(worst))
        g_string_append(line, ", since they waited for cores");
    else if (worst->imbalance >= NOTABLE_IMBALANCE)
        g_string_append_printf(line, ", and the busiest did %.1f times the mean work",
                               worst->imbalance);
    g_string_append(line, "; see --view regions.");
    text_print_wrapped(out, style, line->str);
}

void regions_print_overview(FILE *out, const struct style *style, const struct scope *scope)
{
    print_spinning(out, style, scope);
    print_worst_region(out, style, scope);
}
