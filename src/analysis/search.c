#include "analysis/search.h"

#include "base/name.h"

#include <string.h>

typedef bool name_test(const char *pattern, const char *name);

/* Matches the unqualified name too: "parse" matches int csv::parse[abi:cxx11]<char>(int), and the
 * compiler's clone parse.isra.0. */
static bool is_own_name(const char *pattern, const char *name)
{
    if (name_matches_function(pattern, name))
        return true;
    g_autofree char *bare = name_without_parameters(name);
    g_autoptr(GString) plain = g_string_new(NULL);
    int depth = 0;
    for (const char *at = bare ? bare : name; *at && (depth || *at != '.'); at++) {
        depth += *at == '<' || *at == '[';
        if (!depth)
            g_string_append_c(plain, *at);
        depth -= depth && (*at == '>' || *at == ']');
    }
    g_autofree char *qualified = g_strconcat("*[: ]", pattern, NULL);
    return name_matches(pattern, plain->str) || name_matches(qualified, plain->str);
}

static bool is_part(const char *pattern, const char *name)
{
    g_autofree char *bare = name_without_parameters(name);
    return strcasestr(bare && !strchr(pattern, '(') ? bare : name, pattern);
}

static bool passes(name_test *test, const char *pattern, const struct function *function)
{
    g_auto(GStrv) aliases = profile_aliases(function);
    for (char **alias = aliases; *alias; alias++)
        if (test(pattern, *alias))
            return true;
    return test(pattern, function->name) || g_strcmp0(pattern, function->symbol) == 0;
}

GArray *search_functions(const struct profile *profile, const char *pattern)
{
    name_test *const tests[] = { is_own_name, is_part };
    GArray *found = g_array_new(false, false, sizeof(int32_t));
    for (size_t test = 0; test < G_N_ELEMENTS(tests) && found->len == 0; test++)
        for (int32_t i = 0; i < (int32_t)profile->functions->len; i++)
            if (passes(tests[test], pattern, PROFILE_ROW(profile->functions, function, i)))
                g_array_append_val(found, i);
    return found;
}
