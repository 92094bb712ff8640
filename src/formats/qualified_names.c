#include "formats/qualified_names.h"

#include "analysis/calls/flat.h"
#include "formats/tokenizer.h"

#include <inttypes.h>

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Copies of one definition, such as a static function in a header, get the same suffix. */
static char *suffix_of(const struct profile *profile, int32_t index, bool is_brief)
{
    struct location location = location_of_function(profile, index);
    const struct module *module = location_module(profile, &location);
    int64_t addr = location_function(profile, &location)->addr;
    if (location.file)
        return g_strdup_printf(" [at %s:%u]", is_brief ? base_name(location.file) : location.file,
                               location.line);
    if (module && module->path && is_brief)
        return g_strdup_printf(" [module %s]", base_name(module->path));
    if (module && module->path && addr != PROFILE_NONE)
        return g_strdup_printf(" [module %s+0x%" PRIx64 "]", base_name(module->path), addr);
    return g_strdup_printf(" [namesake %d]", index);
}

static guint count_suffixes(const struct profile *profile, const GArray *group, bool is_brief)
{
    g_autoptr(GHashTable) suffixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < group->len; i++)
        g_hash_table_add(suffixes, suffix_of(profile, g_array_index(group, int32_t, i), is_brief));
    return g_hash_table_size(suffixes);
}

static bool is_in_system_library(const struct profile *profile, int32_t function)
{
    return location_is_system(profile, &(struct location){ .function = function });
}

/* If the program has only one function of this name, such as _start, that one keeps the plain name
 * whether or not a sample happened to fall in a system library's. */
static void qualify(const struct profile *profile, const GArray *group, bool has_places,
                    GPtrArray *names)
{
    guint distinct = group->len > 1 ? count_suffixes(profile, group, false) : 1, own = 0;
    if (distinct == 1)
        return;
    bool is_brief = !has_places && count_suffixes(profile, group, true) == distinct;
    for (guint i = 0; i < group->len; i++)
        own += !is_in_system_library(profile, g_array_index(group, int32_t, i));
    for (guint i = 0; i < group->len; i++) {
        int32_t function = g_array_index(group, int32_t, i);
        if (own == 1 && !is_in_system_library(profile, function))
            continue;
        g_autofree char *plain = names->pdata[function];
        g_autofree char *suffix = suffix_of(profile, function, is_brief);
        names->pdata[function] = g_strconcat(plain, suffix, NULL);
    }
}

GPtrArray *qualified_names(const struct scope *scope, bool has_places)
{
    const struct profile *profile = scope->profile;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < profile->functions->len; i++)
        g_ptr_array_add(names, g_strdup(PROFILE_ROW(profile->functions, function, i)->name));

    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) rows = flat_rows(scope);
    for (guint i = 0; i < rows->len; i++) {
        const struct location *location = &PROFILE_ROW(rows, flat_row, i)->location;
        const struct function *function = location_function(profile, location);
        if (function->kind == FUNCTION_MARKER)
            continue;
        g_autofree char *key = has_places
                                   ? g_strdup_printf("%s\n%d\n%s", function->name, function->module,
                                                     function->file ? function->file : "")
                                   : g_strdup(function->name);
        GArray *group = g_hash_table_lookup(groups, key);
        if (!group) {
            group = g_array_new(false, false, sizeof(int32_t));
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        g_array_append_val(group, location->function);
    }
    g_autoptr(GList) all = g_hash_table_get_values(groups);
    for (const GList *at = all; at; at = at->next)
        qualify(profile, at->data, has_places, names);
    return names;
}

const char *qualified_name_parse(struct profile *profile, struct function *function)
{
    enum { NAME = 1, FILE_NAME, LINE, MODULE, ADDR };
    static GRegex *regex;
    g_auto(GStrv) parts =
        !g_str_has_suffix(function->name, "]")
            ? NULL
            : tokenizer_match_groups(&regex,
                                     "^(.+) \\[(?:at ([^]]+):(\\d{1,9})|namesake \\d+|"
                                     "module ([^]]+?)(?:\\+0x([0-9a-f]{1,15}))?)\\]$",
                                     function->name);
    if (!parts)
        return NULL;
    function->symbol = function->name;
    function->name = profile_text(profile, parts[NAME]);
    if (*parts[FILE_NAME]) {
        function->file = profile_text(profile, parts[FILE_NAME]);
        function->line = (uint32_t)g_ascii_strtoull(parts[LINE], NULL, 10);
    }
    if (*parts[ADDR])
        function->addr = g_ascii_strtoll(parts[ADDR], NULL, 16);
    return *parts[MODULE] ? profile_text(profile, parts[MODULE]) : NULL;
}
