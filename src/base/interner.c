#include "base/interner.h"

#include <glib.h>

/* A cell holds a number plus one, or 0. Returns the key's cell, or the empty one for it. */
static uint32_t *cell_of(const struct interner *interner, uint64_t key)
{
    uint64_t hash = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    for (uint32_t at = hash >> 32;; at++) {
        uint32_t *cell = &interner->cells[at & (interner->cell_count - 1)];
        if (*cell == 0 || interner->keys[*cell - 1] == key)
            return cell;
    }
}

static void grow(struct interner *interner)
{
    interner->cell_count = MAX(16, interner->cell_count * 2);
    interner->keys = g_renew(uint64_t, interner->keys, interner->cell_count / 2);
    g_free(interner->cells);
    interner->cells = g_new0(uint32_t, interner->cell_count);
    for (uint32_t i = 0; i < interner->count; i++)
        *cell_of(interner, interner->keys[i]) = i + 1;
}

uint32_t interner_add(struct interner *interner, uint64_t key)
{
    if (interner->count == interner->cell_count / 2)
        grow(interner);
    uint32_t *cell = cell_of(interner, key);
    if (*cell == 0) {
        interner->keys[interner->count] = key;
        *cell = ++interner->count;
    }
    return *cell - 1;
}

bool interner_find(const struct interner *interner, uint64_t key, uint32_t *number)
{
    uint32_t cell = interner->count ? *cell_of(interner, key) : 0;
    *number = cell - 1;
    return cell != 0;
}

void interner_clear(struct interner *interner)
{
    g_free(interner->keys);
    g_free(interner->cells);
    *interner = (struct interner){ 0 };
}
