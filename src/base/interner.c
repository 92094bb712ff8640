#include "base/interner.h"

#include <glib.h>

/* A cell holds a number plus one, or 0. Returns the key's cell, or the empty one for it. */
static uint32_t *cell_of(const struct index *index, uint64_t key)
{
    uint64_t hash = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    for (uint32_t at = hash >> 32;; at++) {
        uint32_t *cell = &index->cells[at & (index->cell_count - 1)];
        if (*cell == 0 || index->keys[*cell - 1] == key)
            return cell;
    }
}

static void grow(struct index *index)
{
    index->cell_count = MAX(16, index->cell_count * 2);
    index->keys = g_renew(uint64_t, index->keys, index->cell_count / 2);
    g_free(index->cells);
    index->cells = g_new0(uint32_t, index->cell_count);
    for (uint32_t i = 0; i < index->count; i++)
        *cell_of(index, index->keys[i]) = i + 1;
}

uint32_t index_add(struct index *index, uint64_t key)
{
    if (index->count == index->cell_count / 2)
        grow(index);
    uint32_t *cell = cell_of(index, key);
    if (*cell == 0) {
        index->keys[index->count] = key;
        *cell = ++index->count;
    }
    return *cell - 1;
}

bool index_find(const struct index *index, uint64_t key, uint32_t *number)
{
    uint32_t cell = index->count ? *cell_of(index, key) : 0;
    *number = cell - 1;
    return cell != 0;
}

void index_clear(struct index *index)
{
    g_free(index->keys);
    g_free(index->cells);
    *index = (struct index){ 0 };
}
