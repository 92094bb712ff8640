#include "decode/prologue.h"

#include "decode/aarch64/stack_use.h"
#include "decode/aarch64/word.h"

#include <string.h>

static struct prologue_instruction with_effect(enum prologue_effect effect, uint64_t value)
{
    return (struct prologue_instruction){ effect, value, WORD_BYTES };
}

static bool is_add_immediate(uint32_t word)
{
    return (word & 0xff800000) == 0x91000000;
}

static struct prologue_instruction branch(uint32_t word, uint64_t addr)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return with_effect(word >> 31 ? PROLOGUE_CALL : PROLOGUE_JUMP,
                           addr + WORD_BYTES * word_signed_field(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return with_effect(PROLOGUE_JUMP, addr + WORD_BYTES * word_signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) /* tbz */
        return with_effect(PROLOGUE_JUMP, addr + WORD_BYTES * word_signed_field(word, 5, 14));
    if ((word & 0xfe9f0000) == 0xd61f0000) { /* br, blr, ret, authenticated or not */
        static const enum prologue_effect effects[] = { PROLOGUE_JUMP, PROLOGUE_CALL,
                                                        PROLOGUE_RETURN, PROLOGUE_NOTHING };
        return with_effect(effects[word_field(word, 21, 2)], 0);
    }
    return with_effect(PROLOGUE_NOTHING, 0);
}

static struct prologue_instruction classify(uint32_t word, uint64_t addr)
{
    uint64_t from = word_field(word, 5, 5);
    if (is_add_immediate(word) && word_field(word, 0, 5) == WORD_FP && from == WORD_SP)
        return with_effect(PROLOGUE_SET_FP, word_immediate(word));
    struct stack_use use = stack_use_of(word);
    if (use.is_unknown && from != WORD_FP)
        return with_effect(PROLOGUE_GROW_UNKNOWN, 0);
    return use.move_bytes < 0 ? with_effect(PROLOGUE_GROW, -use.move_bytes) : branch(word, addr);
}

/* An address is computed in two parts: an adrp gives the page, and an add soon after it gives the
 * offset in the page. */
static struct prologue_instruction address(const uint32_t *words, size_t count, uint64_t addr)
{
    for (size_t i = 1; i < count; i++)
        if (is_add_immediate(words[i]) && word_field(words[i], 5, 5) == word_field(words[0], 0, 5))
            return with_effect(PROLOGUE_ADDRESS,
                               word_page(words[0], addr) + word_immediate(words[i]));
    return with_effect(PROLOGUE_NOTHING, 0);
}

bool prologue_decode(const uint8_t *code, size_t size_bytes, uint64_t addr,
                     struct prologue_instruction *instruction)
{
    uint32_t words[16];
    size_t count = (size_bytes < sizeof words ? size_bytes : sizeof words) / WORD_BYTES;
    if (count == 0)
        return false;
    memcpy(words, code, count * WORD_BYTES);
    *instruction = word_is_adrp(words[0]) ? address(words, count, addr) : classify(words[0], addr);
    return true;
}
