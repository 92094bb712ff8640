/* events: packs the timeline's events into chunks, and unpacks them.
 *
 * Each event is two varints: the zigzag-encoded distance from the previous event's end, and its
 * amount. A chunk is a series of these, compressed with zstd. */
#pragma once

#include "profile/profile.h"

/* Times are in the ticks of the event's track. */
struct event {
    int64_t end;
    uint64_t amount; /* Its duration. In a track of values, the result of events_amount_of(). */
};

/* Encodes the bits of a double as an amount, and events_value_of() decodes it. The bytes are
 * reversed so that a round number makes a short varint. */
static inline uint64_t events_amount_of(uint64_t value_bits)
{
    return __builtin_bswap64(value_bits);
}

double events_value_of(uint64_t amount);

/* Collects the events of one chunk. All zeros is an empty packer. */
struct packer {
    uint8_t *bytes;
    uint32_t size_bytes, room_bytes, count;
    int64_t last_end;
};

enum { CHUNK_BYTES = 64 << 10, LONGEST_EVENT_BYTES = 20 };

static inline bool packer_is_full(const struct packer *packer)
{
    return packer->size_bytes > CHUNK_BYTES - LONGEST_EVENT_BYTES;
}

/* Appends an event. The packer must not be full. */
void packer_add(struct packer *packer, struct event event);
/* Returns the compressed events, whose bytes belong to `owner`. */
struct blob packer_compress(const struct packer *packer, GStringChunk *owner);
void packer_clear(struct packer *packer);

/* Appends the chunk's events to `events`, an array of struct event. Fails if the chunk is
 * damaged. */
bool events_unpack(const struct chunk *chunk, GArray *events, GError **err);
