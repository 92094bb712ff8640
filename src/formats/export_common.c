#include "formats/export_common.h"

#include "base/text_escape.h"
#include "formats/qualified_names.h"

char *export_text(const char *text)
{
    return text_escape(text && *text ? text : "???");
}

GPtrArray *export_names(const struct scope *scope)
{
    GPtrArray *names = qualified_names(scope, false);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *raw = names->pdata[i];
        names->pdata[i] = export_text(raw);
    }
    return names;
}

GArray *export_functions(const struct scope *scope)
{
    g_autoptr(GArray) all = flat_rows(scope);
    GArray *rows = g_array_new(false, false, sizeof(struct flat_row));
    for (guint i = 0; i < all->len; i++) {
        struct flat_row *row = PROFILE_ROW(all, flat_row, i);
        row->aggregate.total = fmax(row->aggregate.total, row->aggregate.self);
        if (row->aggregate.total > 0 || row->calls > 0)
            profile_add(rows, row);
    }
    return rows;
}
