#include "runtime/zones/events.h"

#include "runtime/runtime.h"

#include <sys/mman.h>

_Thread_local struct event_ring *thread_events;

void events_begin_thread(void *counters)
{
    if (runtime.settings.events_bytes)
        thread_events = (void *)((char *)counters + runtime.settings.counters_bytes);
}

struct event_ring *events_pause(void)
{
    struct event_ring *ring = thread_events;
    thread_events = runtime.settings.events_bytes ? runtime_allocate(sizeof *ring) : NULL;
    if (thread_events)
        thread_events->head = EVENT_RING_SIZE;
    return ring;
}

void events_resume(struct event_ring *ring)
{
    struct event_ring *full = thread_events;
    thread_events = ring;
    if (full)
        raw(SYS_munmap, full, sizeof *full);
}
