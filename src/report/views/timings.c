#include "report/views/timings.h"

#include "analysis/calls/timed.h"
#include "analysis/overview.h"
#include "report/table/columns.h"

enum { NAME_WIDTH = 60 };

#define ROW timed_row
const struct column timed_columns[] = {
    { "n", "calls", AT(COUNT, per_call.n), .adds = true },
    { "untimed", "untimed", AT(COUNT, untimed), .if_any = true, .is_detail = true },
    { "mean", "mean", AT(PER_CALL, per_call.mean) },
    { "too_short", TOO_SHORT_MARK, AT(FLAG, too_short), .footnote = TOO_SHORT_FOOTNOTE },
    { "stddev", "stddev", AT(PER_CALL, per_call.stddev), .spare = true },
    { "min", "min", AT(PER_CALL, per_call.min), .spare = true },
    { "p50", "median", AT(PER_CALL, per_call.p50) },
    { "p99", "p99", AT(PER_CALL, per_call.p99) },
    { "max", "max", AT(PER_CALL, per_call.max) },
    { "self_mean", "self mean", AT(PER_CALL, per_call.self_mean), .spare = true,
      .is_detail = true },
    { "self_stddev", "self stddev", AT(PER_CALL, per_call.self_stddev), .spare = true,
      .is_detail = true },
    { "name", "function", AT(TEXT, location), columns_read_name },
    { NULL, "source", AT(PLACE, location), .spare = true },
    LOCATION_COLUMNS,
    { 0 },
};
#undef ROW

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
    g_autofree char *name =
        text_shorten(location_function(profile, &worst->location)->name, NAME_WIDTH);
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

void timings_remark(FILE *out, const struct style *style, const struct scope *scope)
{
    if (scope->profile->timings->len == 0)
        text_print_wrapped(out, style, "'tare run --time GLOB' times each call of a function.");
    timings_print_remarks(out, style, scope);
}
