#include "base/units.h"

#include <glib.h>
#include <math.h>
#include <string.h>

const struct unit_format unit_formats[UNIT_KINDS] = {
    [UNIT_KIND_TIME] = { .unit = UNIT_SECONDS,
                         .steps = { { "ns", 1e9 }, { "µs", 1e6 }, { "ms", 1e3 }, { "s", 1 } } },
    [UNIT_KIND_BYTES] = { .unit = UNIT_BYTES,
                          .steps = { { "B", 1 },
                                     { "kB", 1e-3 },
                                     { "MB", 1e-6 },
                                     { "GB", 1e-9 },
                                     { "TB", 1e-12 } },
                          .is_whole = true },
    [UNIT_KIND_COUNT] = { .unit = NULL },
};

enum unit_kind unit_kind_of(const char *unit)
{
    enum unit_kind kind = 0;
    while (kind != UNIT_KIND_COUNT && g_strcmp0(unit_formats[kind].unit, unit) != 0)
        kind++;
    return kind;
}

/* A mean need not be a whole number, so a small count may have decimals. */
static char *format_in_full(double count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, count == floor(count) || count >= 1000 ? "%.0f" : "%.2f", count);
    for (gssize at = (gssize)strcspn(text->str, ".") - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}

char *unit_format_amount(enum unit_kind kind, double amount)
{
    const struct unit_format *format = &unit_formats[kind];
    const struct unit_step *step = format->steps;
    if (!step->symbol)
        return format_in_full(amount);
    while (step[1].symbol && (amount == 0 ? step->per_unit > 1 : amount * step->per_unit >= 999.5))
        step++;
    double value = amount * step->per_unit;
    bool is_whole = amount == 0 || value >= 99.95 || (format->is_whole && step == format->steps);
    return g_strdup_printf("%.*f %s", is_whole ? 0 : value >= 9.995 ? 1 : 2, value, step->symbol);
}

char *unit_format_named(const char *unit, double amount)
{
    enum unit_kind kind = unit_kind_of(unit);
    g_autofree char *text = unit_format_amount(kind, amount);
    return g_strconcat(text, kind == UNIT_KIND_COUNT && unit ? " " : NULL, unit, NULL);
}
