#include "formats/memo.h"

#include <string.h>

enum { SLOT_BITS = 13, LONGEST_TEXT_BYTES = 232 };

/* The text is in the slot, since a pointer to it would be another miss of the cache. */
struct slot {
    struct memo_value value;
    size_t length;
    char text[LONGEST_TEXT_BYTES];
};

struct memo {
    struct slot slots[1 << SLOT_BITS];
    struct slot missed, *place; /* The last text, and where it belongs or NULL. */
};

struct memo *memo_new(void)
{
    return g_new0(struct memo, 1);
}

const struct memo_value *memo_find(struct memo *memo, const char *text)
{
    uint64_t start[3], length = strlen(text), hash = length;
    memo->place = NULL;
    if (length < sizeof start || length > LONGEST_TEXT_BYTES)
        return NULL;
    memcpy(start, text, sizeof start);
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        hash = (hash ^ hash >> 32 ^ start[i]) * 0x9e3779b97f4a7c15;
    struct slot *slot = &memo->slots[hash >> (64 - SLOT_BITS)];
    if (slot->length == length && memcmp(slot->text, text, length) == 0)
        return &slot->value;
    memo->place = slot;
    memo->missed.length = length;
    memcpy(memo->missed.text, text, length);
    return NULL;
}

void memo_keep(struct memo *memo, struct memo_value value)
{
    memo->missed.value = value;
    if (memo->place)
        *memo->place = memo->missed;
}
