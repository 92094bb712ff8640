#include "formats/sheet.h"

bool sheet_is_time(const struct scope *scope)
{
    return g_str_equal(scope->unit, "s");
}

char *sheet_text(const char *text)
{
    char *copy = g_strdup(text && *text ? text : "???");
    for (char *at = copy; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return copy;
}

char *sheet_name(const struct profile *profile, int32_t function)
{
    return sheet_text(PROFILE_ROW(profile->functions, function, function)->name);
}

GArray *sheet_functions(const struct scope *scope)
{
    g_autoptr(GArray) all = flat_rows(scope);
    GArray *rows = g_array_new(false, false, sizeof(struct flat_row));
    for (guint i = 0; i < all->len; i++) {
        struct flat_row *row = PROFILE_ROW(all, flat_row, i);
        row->tally.total = fmax(row->tally.total, row->tally.self);
        if (row->tally.total > 0 || row->calls > 0)
            profile_add(rows, row);
    }
    return rows;
}
