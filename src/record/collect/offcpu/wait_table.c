#include "record/collect/offcpu/wait_table.h"

#include "record/collect/offcpu/wait_type.h"

enum { MAX_WAITS = INT16_MAX }; /* A track_key has only 16 bits for a wait. */

G_STATIC_ASSERT(sizeof(struct raw_wait) == 32); /* It has no padding, so its bytes are a key. */

static int32_t number_of(struct wait_table *table, struct raw_wait wait, int32_t otherwise)
{
    g_autoptr(GBytes) key = g_bytes_new(&wait, sizeof wait);
    void *number = NULL;
    if (g_hash_table_lookup_extended(table->numbers, key, NULL, &number))
        return GPOINTER_TO_INT(number);
    if (wait_table_is_full(table))
        return otherwise;
    g_hash_table_insert(table->numbers, g_steal_pointer(&key), GUINT_TO_POINTER(table->rows->len));
    return profile_add(table->rows, &wait);
}

void wait_table_init(struct wait_table *table)
{
    table->numbers =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    table->rows = g_array_new(false, false, sizeof(struct raw_wait));
    for (int32_t type = 0; type < wait_type_count(); type++)
        wait_table_with_object(table, type, (struct wait_object){ .kind = OBJECT_NONE });
}

void wait_table_clear(struct wait_table *table)
{
    g_hash_table_unref(table->numbers);
    g_array_unref(table->rows);
}

bool wait_table_is_full(const struct wait_table *table)
{
    return table->rows->len == MAX_WAITS;
}

int32_t wait_table_with_object(struct wait_table *table, int32_t type, struct wait_object object)
{
    return number_of(table, (struct raw_wait){ object, type, HOLDER_UNKNOWN }, type);
}

int32_t wait_table_with_holder(struct wait_table *table, int32_t wait, struct holder holder)
{
    struct raw_wait held = g_array_index(table->rows, struct raw_wait, wait);
    held.holder = holder;
    return number_of(table, held, wait);
}
