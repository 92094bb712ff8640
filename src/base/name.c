#include "base/name.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

/* A name such as operator[] or [unsampled] should find itself, though it reads as a glob. */
bool name_matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

char *name_without_parameters(const char *name)
{
    int depth = 0;
    for (const char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return g_strndup(name, at - name);
    }
    return NULL;
}

bool name_matches_function(const char *glob, const char *name)
{
    if (name_matches(glob, name))
        return true;
    g_autofree char *bare = name_without_parameters(name);
    return bare && name_matches(glob, bare);
}
