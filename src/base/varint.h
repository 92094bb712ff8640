/* varint: unsigned LEB128 numbers, as in protocol buffers. Each byte holds seven bits, the lowest
 * first, and its top bit says whether another byte follows. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { VARINT_BITS = 7, VARINT_MORE = 1 << VARINT_BITS, VARINT_MAX_BYTES = 10 };

/* Writes `number` at `at`, which needs room for VARINT_MAX_BYTES, and returns the end. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t number)
{
    for (; number >= VARINT_MORE; number >>= VARINT_BITS)
        *at++ = (uint8_t)number | VARINT_MORE;
    *at++ = (uint8_t)number;
    return at;
}

static inline void varint_append(GString *out, uint64_t number)
{
    uint8_t bytes[VARINT_MAX_BYTES];
    for (const uint8_t *at = bytes, *end = varint_put(bytes, number); at < end; at++)
        g_string_append_c(out, (char)*at);
}

/* Reads a number and advances `at`. Returns false if it is too long, or is cut short by `end`. */
static inline bool varint_take(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; *at < end && shift < 64; shift += VARINT_BITS) {
        uint8_t byte = *(*at)++;
        *number |= (uint64_t)(byte % VARINT_MORE) << shift;
        if (byte < VARINT_MORE)
            return true;
    }
    return false;
}

/* Zigzag coding moves a two's complement number's sign to its lowest bit, so that small negative
 * numbers are short too. */
static inline uint64_t varint_zigzag(uint64_t number)
{
    return number << 1 ^ -(number >> 63);
}

static inline uint64_t varint_unzigzag(uint64_t coded)
{
    return coded >> 1 ^ -(coded & 1);
}
