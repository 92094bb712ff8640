#include "analysis/search.h"

#include "base/name.h"

#include <string.h>

static bool is_whole(const char *pattern, const struct function *function)
{
    return name_matches_function(pattern, function->name) ||
           g_strcmp0(pattern, function->symbol) == 0;
}

/* As parse is of csv::parse(int), and of the compiler's clone parse.isra.0. */
static bool is_own_name(const char *pattern, const struct function *function)
{
    g_autofree char *member = g_strconcat("*::", pattern, NULL);
    g_autofree char *clone = g_strconcat(pattern, ".*", NULL);
    return is_whole(pattern, function) || name_matches_function(member, function->name) ||
           name_matches(clone, function->name);
}

static bool is_part(const char *pattern, const struct function *function)
{
    g_autofree char *bare = name_without_parameters(function->name);
    return strcasestr(bare && !strchr(pattern, '(') ? bare : function->name, pattern);
}

GArray *search_functions(const struct profile *profile, const char *pattern)
{
    bool (*const tests[])(const char *, const struct function *) = { is_own_name, is_part };
    GArray *found = g_array_new(false, false, sizeof(int32_t));
    for (size_t test = 0; test < G_N_ELEMENTS(tests) && found->len == 0; test++)
        for (int32_t i = 0; i < (int32_t)profile->functions->len; i++)
            if (tests[test](pattern, PROFILE_ROW(profile->functions, function, i)))
                g_array_append_val(found, i);
    return found;
}
