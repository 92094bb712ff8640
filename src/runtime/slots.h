/* slots: this process's shared memory, mapped a thread at a time. */
#pragma once

#include "channel/memory.h"

struct slot {
    uint32_t index;
    struct thread_page *page;
    uint64_t *ring;
    void *counters;
};

void *slots_map_next_descriptor(int socket, size_t size_bytes); /* NULL on failure. */
/* Maps more of a file, from a page of it that is mapped already. NULL on failure. */
void *slots_map_from(void *page, size_t size_bytes);
/* Maps the memory whose descriptors come next, and sets runtime.recording and runtime.process. */
bool slots_attach(int socket);
/* For a forked child, which must leave its parent's memory alone. Only the parent's process_page
 * stays mapped, and is returned, in case the child has trouble to report. */
struct process_page *slots_detach(void);
void slots_unmap_process(struct process_page *process);
bool slots_claim(struct slot *slot); /* Not async-signal-safe. */
void slots_set_state(const struct slot *slot, enum slot_state state);
bool slots_hold_counters_at(uint64_t addr); /* Whether some slot's counters begin there. */
