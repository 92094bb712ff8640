/* wakeups: how the runtimes find out which thread has ended another thread's wait, for the critical
 * path (see record/collect/critical).
 *
 * Everything that can be waited for has a key, such as a hash of a condition variable's address or
 * of a pipe's inode. A thread that may wake another first stamps that key, with its own id and the
 * time, in a table that all processes share. A thread that returns from a wait looks the key up. If
 * it was stamped during the wait, the thread sends the recorder a wakeup, through a ring of its
 * own. So a wake that nobody was waiting for costs no more than the stamp.
 *
 * The table has no lock, and keys that collide overwrite each other. That can only lose a wakeup,
 * or rarely name the wrong waker. It never affects the program. */
#pragma once

#include "channel/memory.h"

/* A thread, by the recorder's id for its process and its tid in its own namespace. */
struct thread_ref {
    uint32_t process;
    int32_t tid;
};

struct wake_stamp {
    _Atomic uint32_t key;
    _Atomic uint32_t waiters; /* For all keys that share this entry. Only some kinds count them. */
    _Atomic uint64_t time_ns;
    _Atomic struct thread_ref waker;
    /* For a lock: a number that grows by one each time that it passes straight to a waiter. */
    _Atomic uint32_t handoff;
};

enum { WAKE_STAMP_BITS = 10, WAKE_STAMPS_OFFSET = 16 << 10 };

/* Returns the entry for a key. The table lies in the recording's page. */
static inline struct wake_stamp *wake_stamp_of(struct recording_page *page, uint32_t key)
{
    return (struct wake_stamp *)((char *)page + WAKE_STAMPS_OFFSET) +
           (key >> (32 - WAKE_STAMP_BITS));
}

/* How the waiter depended on its waker. */
enum wakeup_kind {
    WAKEUP_TIMEOUT, /* Nobody ended the wait. */
    WAKEUP_LOCK,    /* It needed the lock's holder to finish, but not that thread's earlier work. */
    WAKEUP_SIGNAL,  /* It was told of work or of room: by a condition, semaphore, pipe or the like.
                     */
    WAKEUP_JOIN,    /* It needed all that the waker had done: at a barrier, or to be created. */
    WAKEUP_END,     /* It has joined a thread that ended during the wait. */
    WAKEUP_CHILD,   /* It has reaped the child whose pid is waker.tid, which may have ended earlier.
                     */
    /* The waker was the last of a team to end a phase that began for all of them at start_ns. */
    WAKEUP_PHASE,
    WAKEUP_KINDS
};

/* Times are those of CLOCK_MONOTONIC. */
struct wakeup {
    uint64_t start_ns;   /* When the wait began. */
    uint64_t wake_ns;    /* When the waker ended it. */
    uint32_t latency_ns; /* From then until the waiter ran again, up to about four seconds. */
    uint32_t kind;
    struct thread_ref waker;
};

enum { WAKEUP_RING_SIZE = WAKEUP_RING_BYTES / sizeof(struct wakeup) };

/* Returns the element of the thread's ring at a position, which counts up without wrapping. */
static inline struct wakeup *wakeup_at(struct thread_page *page, uint64_t position)
{
    return (struct wakeup *)((char *)page + WAKEUP_RING_OFFSET) + position % WAKEUP_RING_SIZE;
}
