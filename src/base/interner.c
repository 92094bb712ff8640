/* An open-addressed hash table that is at most half full. A free cell is 0. Otherwise its low bits
 * hold a key's number plus one, and the bits that this leaves over hold part of the key's hash, so
 * that a collision seldom costs a cache miss in the array of keys. */
#include "base/interner.h"

static uint32_t hash_of(uint64_t key)
{
    return (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32;
}

static uint32_t number_in(const struct interner *interner, uint32_t cell)
{
    return (cell & (interner->cell_count - 1)) - 1;
}

static uint32_t make_cell(const struct interner *interner, uint64_t key, uint32_t number)
{
    return (hash_of(key) & ~(interner->cell_count - 1)) | (number + 1);
}

/* Returns the key's cell, or the free one where it belongs. */
static uint32_t *cell_of(const struct interner *interner, uint64_t key)
{
    uint32_t hash = hash_of(key), mask = interner->cell_count - 1;
    for (uint32_t at = hash;; at++) {
        uint32_t *cell = &interner->cells[at & mask];
        if (*cell == 0 ||
            ((*cell ^ hash) <= mask && interner->keys[number_in(interner, *cell)] == key))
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
        *cell_of(interner, interner->keys[i]) = make_cell(interner, interner->keys[i], i);
}

uint32_t interner_add(struct interner *interner, uint64_t key)
{
    if (interner->count == interner->cell_count / 2)
        grow(interner);
    uint32_t *cell = cell_of(interner, key);
    if (*cell == 0) {
        interner->keys[interner->count] = key;
        *cell = make_cell(interner, key, interner->count++);
    }
    return number_in(interner, *cell);
}

bool interner_find(const struct interner *interner, uint64_t key, uint32_t *number)
{
    uint32_t cell = interner->count ? *cell_of(interner, key) : 0;
    *number = number_in(interner, cell);
    return cell != 0;
}

void interner_clear(struct interner *interner)
{
    g_free(interner->keys);
    g_free(interner->cells);
    *interner = (struct interner){ 0 };
}
