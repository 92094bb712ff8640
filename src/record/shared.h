/* shared: the recorder's side of one process's memory (see channel/memory.h). */
#pragma once

#include "channel/memory.h"
#include "channel/protocol.h"

#include <glib.h>

struct shared {
    int fd;
    struct process_page *page;
    uint32_t slot_limit;
    uint64_t counters_bytes;
};

/* Fills in how much each process gets, within this one's resource limits. */
bool shared_choose_size(struct settings *settings, bool counts, GError **err);
/* A sparse file that nobody can shrink under us, and its first page. Returns -1 on failure. */
int shared_create_file(uint64_t size_bytes, void **page);

struct shared *shared_new(const struct settings *settings); /* NULL on failure. */
void shared_free(struct shared *shared);                    /* Accepts NULL. */
struct thread_page *shared_map_slot(const struct shared *shared, uint32_t slot); /* Or NULL. */
void shared_unmap_slot(struct thread_page *page);
/* Gives the slot back, empty, for another thread. */
void shared_free_slot(const struct shared *shared, uint32_t slot);
/* Returns a copy of the slot's first count counters. */
uint64_t *shared_read_counters(const struct shared *shared, uint32_t slot, size_t count);
