/* interner: numbers 64-bit keys 0, 1, 2... in the order that they are first seen. It takes a third
 * of the memory of a GHashTable with such keys, and call trees have millions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros is an empty index. */
struct interner {
    uint64_t *keys; /* By number. */
    uint32_t count;
    uint32_t *cells, cell_count;
};

/* The key is new if its number equals the count before the call. */
uint32_t interner_add(struct interner *interner, uint64_t key);
bool interner_find(const struct interner *interner, uint64_t key, uint32_t *number);
void interner_clear(struct interner *interner);

static inline uint64_t interner_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
