/* tracks: stores the timeline's events as they arrive, within a limit on their size in the file. A
 * track has one thread's events of one kind, such as the calls of one function. Events are packed,
 * and compressed a chunk at a time. */
#pragma once

#include "base/interner.h"
#include "profile/events.h"
#include "record/collect/raw_profile.h"

enum { TRACKS_STACK_TICK_NS = 1000 }; /* The unit of time in the tracks of samples and waits. */

/* Returns the event for a sample or a wait. end_ns counts from the start of the recording. */
static inline struct event tracks_stack_event(int64_t end_ns, int64_t length_ns)
{
    return (struct event){ end_ns / TRACKS_STACK_TICK_NS,
                           (uint64_t)(length_ns / TRACKS_STACK_TICK_NS) };
}

/* What all the threads of a recording share. */
struct timeline {
    int64_t limit_bytes; /* 0 while there is no timeline. */
    int64_t used_bytes;
    GStringChunk *blobs;   /* The bytes of the full chunks, which outlast their threads. */
    uint64_t origin_ticks; /* The start of the run by the runtime's clock; 0 until needed. */
};

/* One thread's tracks. All zeros is an empty set. */
struct tracks {
    struct interner numbers;
    GArray *tracks;
};

/* Identifies a track among those of its thread. */
struct track_key {
    uint32_t id; /* By kind: a node, a GPU activity, or an event's id as in channel/events.h. */
    int16_t wait;
    uint16_t kind; /* A track_kind. */
};

/* Adds `event` to the track for `key`. Returns false if it was dropped, because there is no
 * timeline or that track has used up its share of the limit. */
bool tracks_add(struct tracks *tracks, struct timeline *timeline, struct track_key key,
                struct event event);
/* Fills in what `row` refers to and its tick_s, and may add to its count of dropped events. Returns
 * false if `key` is invalid, and then the track is left out. */
typedef bool track_describer(const void *context, struct track_key key, struct track *row);
/* Appends the tracks to `raw`, for the thread that is being flushed, and leaves them as they
 * are. */
void tracks_flush(const struct tracks *tracks, track_describer *describe, const void *context,
                  struct raw_profile *raw);
void tracks_clear(struct tracks *tracks);
