/* shared_memory_memory: the recorder's side of one process's memory (see channel/memory.h). */
#pragma once

#include "channel/events.h"
#include "channel/protocol.h"
#include "record/options.h"

#include <glib.h>

struct shared_memory {
    int fd;
    struct process_page *page;
    struct settings settings;
    struct zone_buffer_settings zone_buffers; /* All zeros unless it has any. */
    int zone_buffers_fd;
};

/* Fills in how much each process gets, within this one's resource limits. */
bool shared_memory_choose_size(struct settings *settings, const struct record_options *options,
                               GError **err);
/* A sparse file that nobody can shrink under us, and its first page. Returns -1 on failure. */
int shared_memory_create_file(uint64_t size_bytes, void **page);

struct shared_memory *shared_memory_new(const struct settings *settings); /* NULL on failure. */
void shared_memory_free(struct shared_memory *shared);                    /* Accepts NULL. */
struct thread_page *shared_memory_map_slot(const struct shared_memory *shared,
                                           uint32_t slot); /* Or NULL. */
void shared_memory_unmap_slot(struct thread_page *page);
struct event_ring *shared_memory_map_events(const struct shared_memory *shared,
                                            uint32_t slot); /* Or NULL. */
void shared_memory_unmap_events(struct event_ring *ring);
/* Gives the slot back, empty, for another thread. */
void shared_memory_free_slot(const struct shared_memory *shared, uint32_t slot);
uint32_t shared_memory_counter_limit(const struct shared_memory *shared);
/* A copy of rows in the slot's block, whose offsets count from its first counter. */
GArray *shared_memory_read(const struct shared_memory *shared, uint32_t slot, uint64_t offset,
                           size_t row_bytes, uint32_t count);
/* The same, for as many as a 32-bit number in the block says, up to a limit. */
GArray *shared_memory_read_rows(const struct shared_memory *shared, uint32_t slot,
                                uint64_t count_offset, uint64_t offset, size_t row_bytes,
                                uint32_t limit);
