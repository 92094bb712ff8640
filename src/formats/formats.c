#include "formats/formats.h"

#include "base/fail.h"

const struct format formats[] = {
    { "perfetto", "the timeline, as trace events for ui.perfetto.dev", perfetto_write },
    { 0 },
};

const struct format *formats_find(const char *name, GError **err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct format *format = formats; format->name; format++) {
        if (g_strcmp0(format->name, name) == 0)
            return format;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", format->name);
    }
    if (!name)
        return fail(err, "choose a format with --to: %s", names->str);
    return fail(err, "there is no format '%s' to export to; choose %s", name, names->str);
}
