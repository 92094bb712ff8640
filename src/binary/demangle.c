#include "binary/demangle.h"

#include <demangle.h>
#include <glib.h>

bool demangle_is_mangled(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

char *demangle(const char *symbol)
{
    if (!demangle_is_mangled(symbol))
        return g_strdup(symbol);
    const char *suffix = strchrnul(symbol, '@'); /* A suffix such as @plt is kept. */
    g_autofree char *mangled = g_strndup(symbol, suffix - symbol);
    /* We omit DMGL_VERBOSE so that Rust names are shown without their hashes. */
    g_autofree char *name = cplus_demangle(mangled, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    return name ? g_strconcat(name, suffix, NULL) : g_strdup(symbol);
}
