/* word: extracts and builds the bit fields of AArch64 instructions, which are 32-bit words. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { WORD_BYTES = 4, WORD_FP = 29, WORD_SP = 31 };
enum { WORD_REACH_BYTES = 1 << 27 }; /* How far a `b` or `bl` can go in either direction. */

static inline uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Returns a `b` instruction whose target is `distance_bytes` from itself. */
static inline uint32_t word_branch_by(uint64_t distance_bytes)
{
    return 0x14000000 | (distance_bytes / WORD_BYTES & 0x03ffffff);
}

/* Returns the `width` bits of `word` that begin at bit `low`. */
static inline uint64_t word_field(uint32_t word, int low, int width)
{
    return word >> low & ((1U << width) - 1);
}

static inline int64_t word_signed_field(uint32_t word, int low, int width)
{
    return (int32_t)(word << (32 - low - width)) >> (32 - width);
}

/* Returns the immediate operand of an add or a sub. */
static inline uint64_t word_immediate(uint32_t word)
{
    return word_field(word, 10, 12) << (12 * word_field(word, 22, 1));
}

/* Returns the page that an adrp at `addr` computes. These pages are always 4 KB, whatever the
 * kernel's page size is. */
static inline uint64_t word_page(uint32_t adrp, uint64_t addr)
{
    return ((addr >> 12) + word_signed_field(adrp, 5, 19) * 4 + word_field(adrp, 29, 2)) << 12;
}

static inline bool word_is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}
