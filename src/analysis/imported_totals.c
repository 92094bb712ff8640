#include "analysis/imported_totals.h"

GArray *stated_rows(const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    GArray *rows = g_array_new(false, false, sizeof(struct stated));
    for (guint i = 0; i < profile->stated->len; i++) {
        struct stated row = *PROFILE_ROW(profile->stated, stated, i);
        double weight = scope->measure_weights[row.measure].of_threads[row.thread];
        if (weight == 0 || !g_str_equal(PROFILE_ROW(profile->measures, measure, row.measure)->name,
                                        scope->selection.metric))
            continue;
        row.self *= weight;
        row.total *= weight;
        row.child_calls *= weight;
        profile_add(rows, &row);
    }
    return rows;
}
