#include "record/collect/timeline/tracks.h"

#include <math.h>

enum { ROW_BYTES = 48 }; /* What a track or a chunk takes in the file, besides its events. */

struct growing_track {
    struct track_key key;
    GArray *chunks; /* NULL until one is full. */
    struct packer packer;
    int64_t size_bytes;
    int64_t dropped, first_dropped_end;
};

static struct growing_track *track_of(struct tracks *tracks, struct track_key key)
{
    if (!tracks->tracks)
        tracks->tracks = g_array_new(false, false, sizeof(struct growing_track));
    uint32_t number =
        interner_add(&tracks->numbers, interner_pair(key.id, key.kind << 16 | (uint16_t)key.wait));
    if (number == tracks->tracks->len)
        g_array_append_val(tracks->tracks, ((struct growing_track){ .key = key }));
    return &g_array_index(tracks->tracks, struct growing_track, number);
}

static struct chunk chunk_of(const struct packer *packer, GStringChunk *owner)
{
    return (struct chunk){ .n = packer->count, .events = packer_compress(packer, owner) };
}

/* Compresses the track's latest events into a chunk. Returns the change in the track's size, which
 * is normally negative. */
static int64_t seal(struct growing_track *track, struct timeline *timeline)
{
    struct chunk chunk = chunk_of(&track->packer, timeline->blobs);
    int64_t growth = ROW_BYTES + (int64_t)chunk.events.size_bytes - track->packer.size_bytes;
    if (!track->chunks)
        track->chunks = g_array_new(false, false, sizeof(struct chunk));
    g_array_append_val(track->chunks, chunk);
    packer_clear(&track->packer);
    return growth;
}

/* A track ends once it is larger than the room that is left. So a zone in a hot loop takes half of
 * the limit, the next a quarter, and rare events are kept to the end of the run. */
bool tracks_add(struct tracks *tracks, struct timeline *timeline, struct track_key key,
                struct event event)
{
    if (!timeline->limit_bytes)
        return false;
    struct growing_track *track = track_of(tracks, key);
    int64_t growth = track->size_bytes ? 0 : 2 * ROW_BYTES;
    if (track->dropped ||
        track->size_bytes + growth >= timeline->limit_bytes - timeline->used_bytes) {
        if (track->dropped++ == 0)
            track->first_dropped_end = event.end;
        return false;
    }
    growth -= track->packer.size_bytes;
    packer_add(&track->packer, event);
    growth += track->packer.size_bytes;
    if (packer_is_full(&track->packer))
        growth += seal(track, timeline);
    track->size_bytes += growth;
    timeline->used_bytes += growth;
    return true;
}

static void add_chunk(struct raw_profile *raw, struct chunk chunk)
{
    chunk.track = (int32_t)raw->rows->tracks->len;
    g_array_append_val(raw->rows->chunks, chunk);
}

void tracks_flush(const struct tracks *tracks, track_describer *describe, const void *context,
                  struct raw_profile *raw)
{
    for (guint i = 0; tracks->tracks && i < tracks->tracks->len; i++) {
        const struct growing_track *track = &g_array_index(tracks->tracks, struct growing_track, i);
        struct track row = { .thread = (int32_t)raw->rows->threads->len,
                             .kind = track->key.kind,
                             .node = PROFILE_NONE,
                             .wait = PROFILE_NONE,
                             .function = PROFILE_NONE,
                             .zone = PROFILE_NONE,
                             .quantity = PROFILE_NONE,
                             .probe = PROFILE_NONE,
                             .activity = PROFILE_NONE,
                             .dropped = track->dropped };
        if (!describe(context, track->key, &row))
            continue;
        if (track->size_bytes == 0) { /* There was no room even for its row. */
            raw->trackless_events += row.dropped;
            continue;
        }
        row.dropped_from_s = row.dropped ? (double)track->first_dropped_end * row.tick_s : NAN;
        for (guint j = 0; track->chunks && j < track->chunks->len; j++)
            add_chunk(raw, g_array_index(track->chunks, struct chunk, j));
        if (track->packer.count)
            add_chunk(raw, chunk_of(&track->packer, raw->rows->strings));
        g_array_append_val(raw->rows->tracks, row);
    }
}

void tracks_clear(struct tracks *tracks)
{
    for (guint i = 0; tracks->tracks && i < tracks->tracks->len; i++) {
        struct growing_track *track = &g_array_index(tracks->tracks, struct growing_track, i);
        g_clear_pointer(&track->chunks, g_array_unref);
        packer_clear(&track->packer);
    }
    g_clear_pointer(&tracks->tracks, g_array_unref);
    interner_clear(&tracks->numbers);
}
