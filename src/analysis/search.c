#include "analysis/search.h"

#include "base/name.h"

#include <string.h>

static bool is_whole(const char *pattern, const struct function *function)
{
    return name_matches_function(pattern, function->name) ||
           g_strcmp0(pattern, function->symbol) == 0;
}

/* As parse is of int csv::parse[abi:cxx11]<char>(int), and of the compiler's parse.isra.0. */
static bool is_own_name(const char *pattern, const struct function *function)
{
    if (is_whole(pattern, function))
        return true;
    g_autofree char *bare = name_without_parameters(function->name);
    g_autoptr(GString) plain = g_string_new(NULL);
    int depth = 0;
    for (const char *at = bare ? bare : function->name; *at && (depth || *at != '.'); at++) {
        depth += *at == '<' || *at == '[';
        if (!depth)
            g_string_append_c(plain, *at);
        depth -= depth && (*at == '>' || *at == ']');
    }
    g_autofree char *qualified = g_strconcat("*[: ]", pattern, NULL);
    return name_matches(pattern, plain->str) || name_matches(qualified, plain->str);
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
