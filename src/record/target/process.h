/* process: one program image in one process, and its threads. With the runtime inside it has
 * shared memory; without, it is only watched from outside. */
#pragma once

#include "record/ipc/shared_memory.h"
#include "record/target/peak_memory.h"
#include "record/target/thread.h"

/* The counters of one image, in each thread of a process. */
struct counter_block {
    struct image *image;
    uint32_t first;
};

struct subject {
    uint32_t id;
    struct process row; /* Its strings are interned. */
    struct watchers *watchers;
    struct space space;
    uint64_t executable_id;
    int64_t start_ns;
    GHashTable *watches; /* By tid. NULL once the subject has ended. */
    struct locks locks;

    struct shared *shared;
    struct inbox *inbox; /* NULL until it uses a GPU. */
    GPtrArray *by_slot;
    GArray *counter_blocks;
    uint32_t counter_count;
    bool has_books, has_false_counts, has_unloaded;
    enum unwinder unwinder;
    bool is_damaged; /* The program has written over our memory. */
    bool is_held;    /* Waiting for its first orders. */
    bool is_vfork_child, next_is_unfollowed;
    int64_t exec_began_ns;
    int64_t exit_hold_ns; /* How long its exit waited for the recorder. */
    struct peak_memory memory;
};

struct subject *subject_new(uint32_t id, struct watchers *watchers, struct space space);
void subject_free(struct subject *subject);
/* Takes the name and command from the process as it is now. The name may be given. */
void subject_identify(struct subject *subject, const char *name);
struct watch *subject_main_watch(const struct subject *subject); /* Or NULL. */
struct watch *subject_watch(struct subject *subject, pid_t tid); /* NULL if it has gone. */

enum subject_news { SUBJECT_IDLE, SUBJECT_RAN, SUBJECT_REPLACED, SUBJECT_GONE };
enum subject_news subject_poll(struct subject *subject);
void subject_answer(struct subject *subject); /* If the runtime has asked for the accounts. */
bool subject_is_in_exec(const struct subject *subject);
void subject_drain_events(struct subject *subject);
/* Notes that the process had ended by this time, however late its threads are next polled. */
void subject_limit_time(struct subject *subject, int64_t end_ns);
void subject_restart(struct subject *subject);

/* Appends its threads, as they stand, to a ledger. */
void subject_settle(struct subject *subject, struct ledger *ledger);
/* Settles it for good. After an exec, its successor takes over the kernel's accounts. */
void subject_end(struct subject *subject, struct subject *successor);
