#include "formats/memo.h"

#include <string.h>

enum { SLOT_BITS = 14, LONGEST_TEXT_BYTES = 1024 };

struct slot {
    GString *text;
    struct memo_value value;
};

struct memo {
    struct slot slots[1 << SLOT_BITS];
    struct slot *missed; /* Where the last text belongs, or NULL. */
    GString *missed_text;
};

struct memo *memo_new(void)
{
    return g_new0(struct memo, 1);
}

void memo_free(struct memo *memo)
{
    for (size_t i = 0; i < G_N_ELEMENTS(memo->slots); i++)
        if (memo->slots[i].text)
            g_string_free(memo->slots[i].text, true);
    if (memo->missed_text)
        g_string_free(memo->missed_text, true);
    g_free(memo);
}

const struct memo_value *memo_find(struct memo *memo, const char *text)
{
    uint64_t start[3], length = strlen(text), hash = length;
    memo->missed = NULL;
    if (length < sizeof start || length > LONGEST_TEXT_BYTES)
        return NULL;
    memcpy(start, text, sizeof start);
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        hash = (hash ^ hash >> 32 ^ start[i]) * 0x9e3779b97f4a7c15;
    struct slot *slot = &memo->slots[hash >> (64 - SLOT_BITS)];
    if (slot->text && slot->text->len == length && memcmp(slot->text->str, text, length) == 0)
        return &slot->value;
    memo->missed = slot;
    memo->missed_text =
        memo->missed_text ? g_string_assign(memo->missed_text, text) : g_string_new(text);
    return NULL;
}

void memo_keep(struct memo *memo, struct memo_value value)
{
    if (!memo->missed)
        return;
    GString *old = memo->missed->text;
    *memo->missed = (struct slot){ memo->missed_text, value };
    memo->missed_text = old;
    memo->missed = NULL;
}
