/* process: one program image in one process, and its threads. With the runtime inside it has
 * shared memory; without, it is only watched from outside. */
#pragma once

#include "record/ipc/shared_memory.h"
#include "record/target/peak_memory.h"
#include "record/target/thread.h"

/* The counters of one image, in each thread of a process. */
struct counter_block {
    struct module_file *module;
    uint32_t first;
};

struct traced_process {
    uint32_t id;
    struct process row; /* Its strings are interned. */
    struct recording *recording;
    struct address_space space;
    uint64_t executable_id;
    int64_t start_ns;
    GHashTable *threads; /* By tid. NULL once the subject has ended. */
    struct locks locks;

    struct shared_memory *shared;
    struct gpu_reader *gpu_reader; /* NULL until it uses a GPU. */
    GPtrArray *by_slot;
    GArray *counter_blocks;
    uint32_t counter_count;
    bool has_zone_buffers, has_false_counts, has_unloaded;
    enum unwinder unwinder;
    bool is_damaged; /* The program has written over our memory. */
    bool is_held;    /* Waiting for its first orders. */
    bool is_vfork_child, next_is_unfollowed;
    int64_t exec_began_ns;
    int64_t exit_hold_ns; /* How long its exit waited for the recorder. */
    struct peak_memory memory;
};

struct traced_process *process_new(uint32_t id, struct recording *recording,
                                   struct address_space space);
void process_free(struct traced_process *process);
/* Takes the name and command from the process as it is now. The name may be given. */
void process_identify(struct traced_process *process, const char *name);
struct traced_thread *process_main_thread(const struct traced_process *process); /* Or NULL. */
struct traced_thread *process_thread(struct traced_process *process,
                                     pid_t tid); /* NULL if it has gone. */

enum process_news { PROCESS_IDLE, PROCESS_RAN, PROCESS_REPLACED, PROCESS_GONE };
enum process_news process_poll(struct traced_process *process);
void process_answer(
    struct traced_process *process); /* If the runtime has asked for the accounts. */
bool process_is_in_exec(const struct traced_process *process);
void process_drain_events(struct traced_process *process);
/* Notes that the process had ended by this time, however late its threads are next polled. */
void process_limit_time(struct traced_process *process, int64_t end_ns);
void process_reset(struct traced_process *process);

/* Appends its threads, as they stand, to a ledger. */
void process_flush(struct traced_process *process, struct raw_profile *raw);
/* Settles it for good. After an exec, its successor takes over the kernel's accounts. */
void process_end(struct traced_process *process, struct traced_process *successor);
