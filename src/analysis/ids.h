/* ids: numbers 64-bit keys from 0, in the order that they are first seen. It is looked up once or
 * more for each of millions of nodes, where a GHashTable takes three cache misses to its one. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ids {
    int32_t count;
    unsigned bits;
    struct id_slot *slots;
} Ids;

#define IDS_INIT                                                                                   \
    {                                                                                              \
        0                                                                                          \
    }
int32_t ids_get(struct ids *ids, uint64_t key);
int32_t ids_of_pair(struct ids *ids, uint32_t first, uint32_t second);
bool ids_add_pair(struct ids *ids, uint32_t first, uint32_t second); /* Whether it is new. */
void ids_clear(struct ids *ids);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ids, ids_clear)
