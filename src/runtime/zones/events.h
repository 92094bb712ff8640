/* events: the thread's end of its ring (see channel/events.h). */
#pragma once

#include "channel/events.h"

extern _Thread_local struct event_ring *thread_events; /* NULL without a timeline. */

void events_begin_thread(void *counters);
/* For a calibration, whose events should cost what others do and go nowhere. */
struct event_ring *events_pause(void);
void events_resume(struct event_ring *ring);

/* A signal handler may interrupt this and push too. It is inline because timed calls may call
 * nothing that changes a register. Returns whether it was the first to touch a page. */
static inline __attribute__((always_inline)) bool events_push(enum label_kind kind, uint32_t id,
                                                              uint64_t end_ticks, uint64_t amount)
{
    enum { ROOM_FOR_HANDLERS = 64 };
    struct event_ring *ring = thread_events;
    if (atomic_load_explicit(&ring->is_muted[id], memory_order_relaxed)) {
        ring->muted_events[id]++;
        return false;
    }
    if (ring->head - ring->tail > EVENT_RING_SIZE - ROOM_FOR_HANDLERS) {
        ring->lost++; /* Waiting would slow the code that we are measuring. */
        return false;
    }
    uint64_t position = atomic_fetch_add_explicit(&ring->head, 1, memory_order_relaxed);
    struct raw_event *event = &ring->events[position % EVENT_RING_SIZE];
    event->end_ticks = end_ticks;
    event->amount = amount;
    event->id = id;
    event->kind = (uint16_t)kind;
    atomic_store_explicit(&event->lap, event_lap(position), memory_order_release);
    return position < EVENT_RING_SIZE && (uintptr_t)&event->lap % MEMORY_PAGE_BYTES < sizeof *event;
}
