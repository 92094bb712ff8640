#include "profile/merge.h"

#include "profile/schema.h"

#include <string.h>

/* The tables whose rows runs have in common, and the fields that say which row it is. */
static const char *const identities[][8] = {
    { "modules", "path", "build_id" },
    { "functions", "name", "module", "addr", "file", "line", "kind" },
    { "nodes", "parent", "function", "file", "line" },
    { "measures", "name", "unit" },
    { "waits", "kind", "call", "object", "holder", "holder_node", "holder_wait" },
    { "zones", "name", "group" },
    { "zone_paths", "parent", "zone" },
    { "probes", "name" },
    { "quantities", "name", "argument" },
    { "sources", "file", "digest" },
    { "notes", "topic", "text" },
};

static const char *const *identity_of(const struct schema_table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(identities); i++)
        if (g_str_equal(identities[i][0], table->name))
            return &identities[i][1];
    return NULL;
}

static bool is_text(const struct schema_field *field)
{
    return field->type == FIELD_TEXT || field->type == FIELD_FILE;
}

/* Only inlined functions lack an address. The others need not have a place in every run. */
static bool is_identifying(const struct schema_table *table, const char *const *identity,
                           const struct schema_field *field, const char *row)
{
    bool is_place = field->type == FIELD_FILE || field->type == FIELD_LINE;
    if (is_place && table->offset == offsetof(struct profile, functions))
        return ((const struct function *)row)->addr == PROFILE_NONE;
    return g_strv_contains(identity, field->name);
}

/* Equal strings of one profile are equal pointers. */
static GBytes *key_of(const struct schema_table *table, const char *const *identity,
                      const char *row)
{
    GByteArray *key = g_byte_array_new();
    for (const struct schema_field *field = table->fields; field->name; field++)
        if (is_identifying(table, identity, field, row))
            g_byte_array_append(key, (const guint8 *)row + field->offset,
                                is_text(field) || field->type == FIELD_ADDR ? sizeof(int64_t)
                                                                            : sizeof(int32_t));
    return g_byte_array_free_to_bytes(key);
}

/* Takes the key, and returns the row that has it: the new one, unless there is an earlier. */
static int32_t first_with(GHashTable *rows, GBytes *key, guint new_row)
{
    void *row = NULL;
    if (!g_hash_table_lookup_extended(rows, key, NULL, &row)) {
        g_hash_table_insert(rows, key, GUINT_TO_POINTER(new_row));
        return (int32_t)new_row;
    }
    g_bytes_unref(key);
    return GPOINTER_TO_INT(row);
}

/* moved holds, by table name, where each of the other's rows has gone. */
static void adopt(struct profile *profile, const struct schema_table *table, char *row,
                  GHashTable *moved)
{
    for (const struct schema_field *field = table->fields; field->name; field++) {
        void *value = row + field->offset;
        if (is_text(field))
            *(const char **)value = profile_text(profile, *(const char **)value);
        else if (field->type == FIELD_BLOB)
            *(struct blob *)value = profile_blob(profile, *(struct blob *)value);
        else if (field->type == FIELD_INDEX && *(int32_t *)value != PROFILE_NONE)
            *(int32_t *)value =
                ((int32_t *)g_hash_table_lookup(moved, field->target))[*(int32_t *)value];
    }
}

static void fill_in_place(struct function *function, const struct function *other)
{
    if (!function->file) {
        function->file = other->file;
        function->line = other->line;
    }
}

static void append_table(struct profile *profile, const struct profile *other,
                         const struct schema_table *table, GHashTable *moved)
{
    GArray *rows = schema_rows(profile, table->offset);
    const GArray *others = schema_rows(other, table->offset);
    const char *const *identity = identity_of(table);
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; identity && i < rows->len; i++)
        first_with(by_key, key_of(table, identity, rows->data + i * table->row_size), i);

    int32_t *places = g_new(int32_t, others->len);
    g_hash_table_insert(moved, (void *)table->name, places);
    g_autofree char *row = g_malloc(table->row_size);
    for (guint i = 0; i < others->len; i++) {
        memcpy(row, others->data + i * table->row_size, table->row_size);
        adopt(profile, table, row, moved);
        places[i] = identity ? first_with(by_key, key_of(table, identity, row), rows->len)
                             : (int32_t)rows->len;
        if (places[i] == (int32_t)rows->len)
            profile_add(rows, row);
        else if (rows == profile->functions)
            fill_in_place(PROFILE_ROW(rows, function, places[i]), (const struct function *)row);
    }
}

void profile_append(struct profile *profile, const struct profile *other)
{
    g_autoptr(GHashTable) moved = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (const struct schema_table *table = schema_tables; table->name; table++)
        append_table(profile, other, table, moved);
}
