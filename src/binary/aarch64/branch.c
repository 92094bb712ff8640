#include "binary/branch.h"

#include <string.h>

enum { WORD_BYTES = 4 };
static const uint32_t BRANCH_MASK = 0x7c000000, BRANCH = 0x14000000; /* b and bl */
static const uint32_t BTI_C = 0xd503245f;

static uint32_t word_in(const uint8_t *bytes)
{
    uint32_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

uint64_t branch_target(const uint8_t *bytes, size_t size_bytes, uint64_t addr)
{
    if (size_bytes < WORD_BYTES || addr % WORD_BYTES || (word_in(bytes) & BRANCH_MASK) != BRANCH)
        return 0;
    /* The low 26 bits are a signed number of words. */
    return addr + ((int32_t)(word_in(bytes) << 6) >> 4);
}

uint64_t branch_thunk_target(const uint8_t *bytes, size_t size_bytes, uint64_t addr)
{
    size_t at = size_bytes > WORD_BYTES && word_in(bytes) == BTI_C ? WORD_BYTES : 0;
    return size_bytes == at + WORD_BYTES ? branch_target(bytes + at, WORD_BYTES, addr + at) : 0;
}
