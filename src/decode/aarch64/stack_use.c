#include "decode/aarch64/stack_use.h"

#include "decode/aarch64/word.h"

static bool is_vector(uint32_t word)
{
    return word_field(word, 26, 1);
}

static struct stack_use indexed(uint32_t word, int count, int64_t bytes, bool is_pre, bool is_post)
{
    return (struct stack_use){ .move_bytes = is_pre || is_post ? (int32_t)bytes : 0,
                               .is_load = word_field(word, 22, 1),
                               .count = is_vector(word) ? 0 : count,
                               .registers = { word_field(word, 0, 5), word_field(word, 10, 5) },
                               .offset = is_post ? 0 : (int32_t)bytes };
}

static struct stack_use of_pair(uint32_t word)
{
    uint64_t size = word_field(word, 30, 2), mode = word_field(word, 23, 2);
    int64_t unit_bytes = 4 << (is_vector(word) ? size : size / 2);
    return indexed(word, unit_bytes == 8 ? 2 : 0, unit_bytes * word_signed_field(word, 15, 7),
                   mode == 3, mode == 1);
}

static struct stack_use of_single(uint32_t word)
{
    int count = word_field(word, 30, 2) == 3 && !word_field(word, 23, 1);
    uint64_t mode = word_field(word, 10, 2);
    if (word_field(word, 24, 1))
        return indexed(word, count, 8 * (int64_t)word_field(word, 10, 12), false, false);
    return indexed(word, count, word_signed_field(word, 12, 9), mode == 3, mode == 1);
}

struct stack_use stack_use_of(uint32_t word)
{
    bool is_from_sp = word_field(word, 5, 5) == WORD_SP,
         is_to_sp = word_field(word, 0, 5) == WORD_SP;
    if (is_from_sp && (word & 0x3a000000) == 0x28000000) /* ldp, stp */
        return of_pair(word);
    if (is_from_sp && ((word & 0x3b000000) == 0x39000000 || (word & 0x3b200000) == 0x38000000))
        return of_single(word);                              /* ldr, str */
    bool adds_immediate = (word & 0xbf800000) == 0x91000000; /* add, sub */
    if (adds_immediate && is_from_sp && is_to_sp)
        return (struct stack_use){ .move_bytes = (int32_t)word_immediate(word) *
                                                 (word_field(word, 30, 1) ? -1 : 1) };
    bool adds_register = (word & 0xbfe00000) == 0x8b200000,
         masks = (word & 0xff800000) == 0x92000000;
    bool adds_vectors = (word & 0xffa0f800) == 0x04205000; /* addvl, addpl */
    return (struct stack_use){ .is_unknown = is_to_sp && (adds_immediate || adds_register ||
                                                          masks || adds_vectors) };
}
