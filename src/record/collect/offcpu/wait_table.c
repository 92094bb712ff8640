#include "record/collect/offcpu/wait_table.h"

#include "record/collect/offcpu/wait_type.h"

enum { MAX_CAUSES = INT16_MAX }; /* A timeline's topic has room for no more. */

G_STATIC_ASSERT(sizeof(struct cause) == 32); /* It has no padding, so its bytes are a key. */

static int32_t number_of(struct causes *causes, struct cause cause, int32_t otherwise)
{
    g_autoptr(GBytes) key = g_bytes_new(&cause, sizeof cause);
    void *number = NULL;
    if (g_hash_table_lookup_extended(causes->numbers, key, NULL, &number))
        return GPOINTER_TO_INT(number);
    if (causes_are_full(causes))
        return otherwise;
    g_hash_table_insert(causes->numbers, g_steal_pointer(&key),
                        GUINT_TO_POINTER(causes->rows->len));
    return profile_add(causes->rows, &cause);
}

void causes_init(struct causes *causes)
{
    causes->numbers =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    causes->rows = g_array_new(false, false, sizeof(struct cause));
    for (int32_t way = 0; way < waits_count(); way++)
        causes_with_object(causes, way, (struct object){ .kind = OBJECT_NONE });
}

void causes_clear(struct causes *causes)
{
    g_hash_table_unref(causes->numbers);
    g_array_unref(causes->rows);
}

bool causes_are_full(const struct causes *causes)
{
    return causes->rows->len == MAX_CAUSES;
}

int32_t causes_with_object(struct causes *causes, int32_t way, struct object object)
{
    return number_of(causes, (struct cause){ object, way, HOLDER_UNKNOWN }, way);
}

int32_t causes_with_holder(struct causes *causes, int32_t cause, struct holder holder)
{
    struct cause held = g_array_index(causes->rows, struct cause, cause);
    held.holder = holder;
    return number_of(causes, held, cause);
}
