#include "formats/perf/frame_cache.h"

#include <string.h>

enum { SLOT_BITS = 13, LONGEST_TEXT_BYTES = 232 };

/* The text is stored in the slot, because following a pointer to it would cost another CPU cache
 * miss. */
struct slot {
    struct cached_frame value;
    size_t length;
    char text[LONGEST_TEXT_BYTES];
};

struct frame_cache {
    struct slot slots[1 << SLOT_BITS];
    /* The text of the last miss, and its slot. That is NULL if the text cannot be cached. */
    struct slot missed, *place;
};

struct frame_cache *frame_cache_new(void)
{
    return g_new0(struct frame_cache, 1);
}

const struct cached_frame *frame_cache_find(struct frame_cache *cache, const char *text)
{
    uint64_t start[3], length = strlen(text), hash = length;
    cache->place = NULL;
    if (length < sizeof start || length > LONGEST_TEXT_BYTES)
        return NULL;
    memcpy(start, text, sizeof start);
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        hash = (hash ^ hash >> 32 ^ start[i]) * 0x9e3779b97f4a7c15;
    struct slot *slot = &cache->slots[hash >> (64 - SLOT_BITS)];
    if (slot->length == length && memcmp(slot->text, text, length) == 0)
        return &slot->value;
    cache->place = slot;
    cache->missed.length = length;
    memcpy(cache->missed.text, text, length);
    return NULL;
}

void frame_cache_keep(struct frame_cache *cache, struct cached_frame value)
{
    cache->missed.value = value;
    if (cache->place)
        *cache->place = cache->missed;
}
