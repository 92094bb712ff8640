#include "base/openmp_names.h"

#include <glib.h>

static bool has_any_prefix(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(name, *prefixes))
            return true;
    return false;
}

bool openmp_is_library(const char *file_name)
{
    static const char *const prefixes[] = { "libgomp.", "libgomp-", "libomp.",
                                            "libomp-",  "libiomp5", NULL };
    return has_any_prefix(file_name, prefixes);
}

bool openmp_is_support(const char *file_name)
{
    static const char *const prefixes[] = { "libc.so", "libpthread.so", "ld-linux", "[vdso]",
                                            NULL };
    return has_any_prefix(file_name, prefixes);
}
