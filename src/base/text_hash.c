#include "base/text_hash.h"

#include <stdint.h>
#include <string.h>

/* Hashes eight bytes at a time. */
guint text_hash(const void *text)
{
    size_t length = strlen(text);
    uint64_t word = 0;
    if (length < sizeof word)
        return g_str_hash(text);
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof word) {
        memcpy(&word, (const char *)text + MIN(at, length - sizeof word), sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
    }
    return hash >> 32;
}
