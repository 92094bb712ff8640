#include "report/views/timings.h"

#include "analysis/calls/timed.h"
#include "analysis/overview.h"

enum { NAME_WIDTH = 60 };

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
