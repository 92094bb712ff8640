/* events: what a chunk of the timeline holds, and how it is packed. */
#pragma once

#include "profile/profile.h"

/* Times are in the ticks of the event's track. */
struct event {
    int64_t end;
    uint64_t amount; /* How long it lasted; for a value, what events_amount_of() gives. */
};

/* A double's bytes are reversed, so that a round number is a small one. */
static inline uint64_t events_amount_of(uint64_t value_bits)
{
    return __builtin_bswap64(value_bits);
}

double events_value_of(uint64_t amount);

/* Gathers the events of one chunk. All zeros to begin with. */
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

void packer_add(struct packer *packer, struct event event); /* It must not be full. */
struct blob packer_compress(const struct packer *packer, GStringChunk *owner);
void packer_clear(struct packer *packer);

/* Appends the chunk's events. Fails if it is damaged. */
bool events_unpack(const struct chunk *chunk, GArray *events, GError **err);
