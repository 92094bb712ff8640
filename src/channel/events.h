/* events: one thread's ring of timed calls, zones, values and probe hits, for the timeline. The
 * thread and its signal handlers write to the ring, and the recorder reads it. */
#pragma once

#include "channel/memory.h"

enum {
    EVENT_RING_BITS = 18,
    EVENT_RING_SIZE = 1 << EVENT_RING_BITS,
    /* An event's id is a label's number, or MAX_LABELS plus the counter of a timed function. */
    EVENT_IDS = MAX_LABELS + MAX_COUNTERS,
};

struct raw_event {
    uint64_t end_ticks;
    uint64_t amount; /* The duration in ticks or, for a value, the bits of a double. */
    uint32_t id;
    uint16_t kind; /* A label_kind, or LABEL_NONE for a timed call. */
    /* event_lap() of the event's position. It is written last, and marks the event as complete. */
    _Atomic uint16_t lap;
};

struct event_ring {
    /* The number of positions that have been taken. The latest may not be written yet. */
    _Atomic uint64_t head;
    uint64_t lost;
    _Alignas(64) _Atomic uint64_t tail;
    /* The recorder mutes an id that has used up its share of the timeline, so that it does not
     * crowd out the others. The runtime then only counts its events, in muted_events. */
    _Alignas(64) _Atomic uint8_t is_muted[EVENT_IDS];
    uint64_t muted_events[EVENT_IDS];
    struct raw_event events[EVENT_RING_SIZE];
};

/* Returns which trip around the ring a position belongs to, counting from 1. */
static inline uint16_t event_lap(uint64_t position)
{
    return (uint16_t)((position >> EVENT_RING_BITS) + 1);
}
