/* Takes the C++ names on a page apart, so that its script can shorten them without parsing. */
#include "base/name.h"
#include "page/parts.h"

#include <string.h>

/* Brackets up to this length are kept, since they tell overloads apart. */
enum { SHORT_BRACKETS = 22 };

/* Where the archive has names, besides the functions' own. "*" is every element or member. */
static const char *const name_paths[][7] = {
    { "tables", "*", "columns", "*", "cells", "*" },
    { "timeline", "names", "*" },
    { "sources", "*", "*", "inlined" },
    { "comparison", "changes", "*", "rows", "*", "name" },
};

struct name_list {
    json_t *names;
    GHashTable *seen;
};

static json_t *describe_part(const struct name_part *part)
{
    g_autoptr(GString) brief = g_string_new(NULL);
    for (guint i = 0; i < part->brackets->len; i++) {
        const GString *text = part->brackets->pdata[i];
        const char *close = text->str + text->len - 1;
        while (close > text->str && *close != ')' && *close != '>')
            close--;
        if (text->len <= SHORT_BRACKETS)
            g_string_append(brief, text->str);
        else
            g_string_append_printf(brief, "%c…%s", *text->str, close);
    }
    return json_pack("[ss]", part->word->str, brief->str);
}

/* `function` is the index of the function that has this name, or PROFILE_NONE. */
static void add_name(struct name_list *list, const char *name, int32_t function)
{
    if (!name || !g_hash_table_add(list->seen, (void *)name))
        return;
    g_autoptr(GArray) parts = name_split(name, function != PROFILE_NONE);
    if (!parts)
        return;
    json_t *described = json_array();
    for (guint i = 0; i < parts->len; i++)
        json_array_append_new(described, describe_part(PROFILE_ROW(parts, name_part, i)));
    json_t *key = function == PROFILE_NONE ? json_string(name) : json_integer(function);
    json_array_append_new(list->names, json_pack("[oo]", key, described));
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the path. */
static void add_names_at(struct name_list *list, json_t *value, const char *const *path)
{
    if (!*path) {
        add_name(list, json_string_value(value), PROFILE_NONE);
    } else if (!g_str_equal(*path, "*")) {
        add_names_at(list, json_object_get(value, *path), path + 1);
    } else {
        for (size_t i = 0; i < json_array_size(value); i++)
            add_names_at(list, json_array_get(value, i), path + 1);
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            add_names_at(list, json_object_iter_value(at), path + 1);
    }
}

void names_pack(struct archive *archive)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    struct name_list list = { json_array(), seen };
    const json_t *functions = archive_get(archive, "functions");
    for (int32_t i = 0; i < (int32_t)json_array_size(functions); i++)
        add_name(&list, json_string_value(json_object_get(json_array_get(functions, i), "name")),
                 i);
    for (size_t i = 0; i < G_N_ELEMENTS(name_paths); i++)
        add_names_at(&list, archive_get(archive, name_paths[i][0]), name_paths[i] + 1);
    archive_set(archive, "names", list.names);
}
