/* tracks: keeps events as they arrive, within a limit on their size in the file. */
#pragma once

#include "base/interner.h"
#include "profile/events.h"
#include "record/collect/raw_profile.h"

enum { TRACKS_STACK_TICK_NS = 1000 }; /* Of samples and waits. */

/* The event of a sample or a wait. Its end counts from the start of the recording. */
static inline struct event tracks_stack_event(int64_t end_ns, int64_t length_ns)
{
    return (struct event){ end_ns / TRACKS_STACK_TICK_NS,
                           (uint64_t)(length_ns / TRACKS_STACK_TICK_NS) };
}

/* What all the threads of a recording share. */
struct timeline {
    int64_t limit_bytes; /* 0 while there is no timeline. */
    int64_t used_bytes;
    GStringChunk *blobs;   /* Of full chunks, which outlast their threads. */
    uint64_t origin_ticks; /* The start of the run by the runtime's clock; 0 until needed. */
};

/* One thread's tracks. All zeros to begin with. */
struct tracks {
    struct interner numbers;
    GArray *tracks;
};

/* What a track is of. */
struct track_key {
    uint32_t id; /* A node, or as in channel/events.h. */
    int16_t wait;
    uint16_t kind; /* A track_kind. */
};

/* Returns false if the topic has had its share of the limit. */
bool tracks_add(struct tracks *tracks, struct timeline *timeline, struct track_key key,
                struct event event);
/* Fills in what the row is of and its tick, and adds to what it has dropped. Returns false if the
 * topic makes no sense. */
typedef bool track_describer(const void *context, struct track_key key, struct track *row);
/* Appends them, as they stand, for the next thread. */
void tracks_flush(const struct tracks *tracks, track_describer *describe, const void *context,
                  struct raw_profile *raw);
void tracks_clear(struct tracks *tracks);
