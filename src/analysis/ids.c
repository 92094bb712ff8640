#include "analysis/ids.h"

struct __attribute__((packed)) id_slot {
    uint64_t key;
    int32_t id_plus_one; /* 0 in a free slot. */
};

static struct id_slot *find(const struct ids *ids, uint64_t key)
{
    size_t mask = ((size_t)1 << ids->bits) - 1;
    size_t at = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> (64 - ids->bits);
    while (ids->slots[at].id_plus_one && ids->slots[at].key != key)
        at = (at + 1) & mask;
    return &ids->slots[at];
}

static void grow(struct ids *ids)
{
    g_autofree struct id_slot *old = ids->slots;
    size_t old_size = old ? (size_t)1 << ids->bits : 0;
    ids->bits = old ? ids->bits + 1 : 6;
    ids->slots = g_new0(struct id_slot, (size_t)1 << ids->bits);
    for (size_t i = 0; i < old_size; i++)
        if (old[i].id_plus_one)
            *find(ids, old[i].key) = old[i];
}

int32_t ids_get(struct ids *ids, uint64_t key)
{
    if (!ids->slots || (size_t)ids->count >= (size_t)3 << (ids->bits - 2))
        grow(ids);
    struct id_slot *slot = find(ids, key);
    if (!slot->id_plus_one)
        *slot = (struct id_slot){ key, ++ids->count };
    return slot->id_plus_one - 1;
}

int32_t ids_of_pair(struct ids *ids, uint32_t first, uint32_t second)
{
    return ids_get(ids, (uint64_t)first << 32 | second);
}

bool ids_add_pair(struct ids *ids, uint32_t first, uint32_t second)
{
    int32_t count = ids->count;
    return ids_of_pair(ids, first, second) == count;
}

void ids_clear(struct ids *ids)
{
    g_free(ids->slots);
    *ids = (struct ids)IDS_INIT;
}
