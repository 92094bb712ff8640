/* zone_buffers: copies of a thread's books (see channel/zone_buffer.h), checked and brought up to a
 * moment. */
#pragma once

#include "record/ipc/shared_memory.h"

/* Makes the process's file of books, within this one's resource limits. */
bool zone_buffers_create(struct shared_memory *shared, enum timing_clock clock);
/* Empties a thread's books, for the next thread in its slot. */
void zone_buffers_release(const struct shared_memory *shared, const struct thread_page *page);

struct unfinished_zone {
    uint32_t label;
    uint64_t start_ticks, ticks;
};

typedef struct zone_buffer_copy {
    GArray *paths; /* Of path_row. One in use has a label in use, and a parent in use before it. */
    GPtrArray *labels; /* Of label_row, or NULL where it is not in use. */
    GArray *open;      /* Of unfinished_zone. */
} ZoneBufferCopy;

struct zone_buffer_moment {
    uint64_t ticks;
    uint64_t age_ticks; /* Of the process. */
    /* A zone without a scope may have been handed to another thread. */
    bool closes_only_scoped;
};

/* Zones that are open get their time up to that moment. NULL if the book is damaged. */
struct zone_buffer_copy *zone_buffer_copy_read(const struct shared_memory *shared, uint32_t number,
                                               struct zone_buffer_moment moment);
void zone_buffer_copy_free(struct zone_buffer_copy *copy); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZoneBufferCopy, zone_buffer_copy_free)

/* Leaves what has happened since an earlier copy. Extremes that are older become NAN. */
void zone_buffer_copy_take_off(struct zone_buffer_copy *copy,
                               const struct zone_buffer_copy *before);

static inline struct path_row *zone_buffer_copy_path(const struct zone_buffer_copy *copy,
                                                     uint32_t number)
{
    return &g_array_index(copy->paths, struct path_row, number);
}
