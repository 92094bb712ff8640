/* events: one thread's ring of timed calls, zones, values and probe hits, for the timeline. */
#pragma once

#include "channel/memory.h"

enum {
    EVENT_RING_BITS = 18,
    EVENT_RING_SIZE = 1 << EVENT_RING_BITS,
    /* A subject is a label, or MAX_LABELS plus a timed function's counter. */
    EVENT_IDS = MAX_LABELS + MAX_COUNTERS,
};

struct raw_event {
    uint64_t end_ticks;
    uint64_t amount; /* Ticks, or a value's bits. */
    uint32_t id;
    uint16_t kind;        /* A label_kind, or LABEL_NONE for a timed call. */
    _Atomic uint16_t lap; /* Written last. */
};

struct event_ring {
    _Atomic uint64_t head; /* Places that have been taken, and may not be written yet. */
    uint64_t lost;
    _Alignas(64) _Atomic uint64_t tail;
    /* The recorder mutes a subject that has had its share, so that it crowds out no other. */
    _Alignas(64) _Atomic uint8_t is_muted[EVENT_IDS];
    uint64_t muted_events[EVENT_IDS];
    struct raw_event events[EVENT_RING_SIZE];
};

static inline uint16_t event_lap(uint64_t position)
{
    return (uint16_t)((position >> EVENT_RING_BITS) + 1);
}
