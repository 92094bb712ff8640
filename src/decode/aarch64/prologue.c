#include "decode/prologue.h"

#include <string.h>

enum { WORD_BYTES = 4, FP = 29, SP = 31 };

static struct prologue_instruction does(enum prologue_effect effect, uint64_t value)
{
    return (struct prologue_instruction){ effect, value, WORD_BYTES };
}

static uint64_t field(uint32_t word, int low, int width)
{
    return word >> low & ((1U << width) - 1);
}

static uint64_t signed_field(uint32_t word, int low, int width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return (field(word, low, width) ^ sign) - sign;
}

static bool is_add_immediate(uint32_t word)
{
    return (word & 0xff800000) == 0x91000000;
}

static uint64_t immediate(uint32_t word)
{
    return field(word, 10, 12) << (12 * field(word, 22, 1));
}

static struct prologue_instruction branch(uint32_t word, uint64_t addr)
{
    if ((word & 0x7c000000) == 0x14000000) /* b, bl */
        return does(word >> 31 ? PROLOGUE_CALL : PROLOGUE_JUMP,
                    addr + WORD_BYTES * signed_field(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return does(PROLOGUE_JUMP, addr + WORD_BYTES * signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) /* tbz */
        return does(PROLOGUE_JUMP, addr + WORD_BYTES * signed_field(word, 5, 14));
    if ((word & 0xfe9f0000) == 0xd61f0000) { /* br, blr, ret, authenticated or not */
        static const enum prologue_effect effects[] = { PROLOGUE_JUMP, PROLOGUE_CALL,
                                                        PROLOGUE_RETURN, PROLOGUE_NOTHING };
        return does(effects[field(word, 21, 2)], 0);
    }
    return does(PROLOGUE_NOTHING, 0);
}

static struct prologue_instruction classify(uint32_t word, uint64_t addr)
{
    uint64_t to = field(word, 0, 5);
    uint64_t from = field(word, 5, 5);
    if (is_add_immediate(word) && to == FP && from == SP)
        return does(PROLOGUE_SET_FP, immediate(word));
    if (is_add_immediate(word) && to == SP && from != SP && from != FP)
        return does(PROLOGUE_GROW_UNKNOWN, 0);
    if ((word & 0xff800000) == 0xd1000000 && to == SP && from != FP) /* sub sp, from, #n */
        return from == SP ? does(PROLOGUE_GROW, immediate(word)) : does(PROLOGUE_GROW_UNKNOWN, 0);
    if ((word & 0xffe0001f) == 0xcb20001f || (word & 0xff80001f) == 0x9200001f) /* sub, and */
        return does(PROLOGUE_GROW_UNKNOWN, 0);
    if ((word & 0xffe003e0) == 0xa9a003e0) /* stp a, b, [sp, #-n]! */
        return does(PROLOGUE_GROW, -8 * signed_field(word, 15, 7));
    if ((word & 0xfff00fe0) == 0xf8100fe0) /* str a, [sp, #-n]! */
        return does(PROLOGUE_GROW, -signed_field(word, 12, 9));
    return branch(word, addr);
}

/* An adrp gives the page, and an add soon after it the rest. */
static struct prologue_instruction address(const uint32_t *words, size_t count, uint64_t addr)
{
    uint64_t page = (addr >> 12) + (signed_field(words[0], 5, 19) << 2 | field(words[0], 29, 2));
    for (size_t i = 1; i < count; i++)
        if (is_add_immediate(words[i]) && field(words[i], 5, 5) == field(words[0], 0, 5))
            return does(PROLOGUE_ADDRESS, (page << 12) + immediate(words[i]));
    return does(PROLOGUE_NOTHING, 0);
}

bool prologue_decode(const uint8_t *code, size_t size_bytes, uint64_t addr,
                     struct prologue_instruction *instruction)
{
    uint32_t words[16];
    size_t count = (size_bytes < sizeof words ? size_bytes : sizeof words) / WORD_BYTES;
    if (count == 0)
        return false;
    memcpy(words, code, count * WORD_BYTES);
    bool is_adrp = (words[0] & 0x9f000000) == 0x90000000;
    *instruction = is_adrp ? address(words, count, addr) : classify(words[0], addr);
    return true;
}
