/* lock_owner: who holds the locks that one process's threads are waiting for, and what it is doing.
 *
 * glibc writes the owner's id into a lock. If that thread is blocked, its stack can be read. If it
 * is running, its last sample may be from before it took the lock, so the runtime is told which
 * locks are contended, and marks the samples that it takes inside them. */
#pragma once

#include "channel/memory.h"
#include "record/collect/offcpu/wait_table.h"

struct traced_thread;

struct locks {
    GHashTable *threads;       /* The process's, by tid. */
    struct process_page *page; /* NULL without the runtime. */
    struct contention {
        uint64_t owner_addr; /* 0 if this place is free. */
        int64_t since_ns, seen_ns;
        struct holder holder; /* As last seen: one look serves all who wait in a sweep. */
    } contended[MAX_CONTENDED_LOCKS];
};

/* A thread's last sample inside each of those. All zeros to begin with. */
struct held_samples {
    uint32_t nodes[MAX_CONTENDED_LOCKS];
    int64_t times_ns[MAX_CONTENDED_LOCKS];
};

void locks_note_sample(struct held_samples *held, const struct sample *sample, uint32_t node);
struct holder lock_owner_find(struct locks *locks, const struct traced_thread *waiter);
/* Spares the runtime the locks that nobody has waited for lately. */
void locks_forget_quiet(struct locks *locks);
