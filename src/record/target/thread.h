/* thread: one thread's time. The kernel's accounts give the totals; samples on the CPU, and looks
 * at the thread while it is blocked, divide them. */
#pragma once

#include "record/collect/cpu/cpu_samples.h"
#include "record/collect/cpu/perf_timer.h"
#include "record/collect/cpu/sample_ring.h"
#include "record/collect/offcpu/blocked_stack.h"
#include "record/collect/offcpu/lock_owner.h"
#include "record/collect/raw_profile.h"
#include "record/collect/timeline/tracks.h"
#include "record/collect/zones/zone_registry.h"
#include "record/stack/time_by_stack.h"
#include "record/stack/unwind_thread.h"
#include "record/target/process_ticks.h"

/* What all the threads of a recording share. */
struct recording {
    struct calltree tree;
    struct wait_table waits;
    struct interner stack_ids; /* A tid and a node, where the GPU collector has asked. */
    struct zone_registry *registry;
    struct raw_profile raw; /* Of the threads that have gone. */
    struct timeline timeline;
    enum timing_clock clock; /* Of timed calls, zones and their events. */
    int64_t start_ns;
    GArray *frames;           /* Scratch. */
    int64_t sample_period_ns; /* Of CPU time; 0 if nothing samples. */
    struct perf_permit perf_permit;
};

struct traced_thread {
    struct recording *recording;
    struct address_space *space;
    struct locks *locks;
    struct task task;
    const char *name;
    int64_t name_due_ns;

    int64_t start_ns, polled_ns;
    struct schedstat base, last; /* At those two times. */
    bool has_ended;              /* Its time has stopped, though the thread may linger. */
    bool has_run;                /* Between the last two polls. */
    bool is_gone;
    int64_t end_limit_ns; /* Its process is known to have ended by then; 0 if it is not. */

    /* If its process is exiting, the kernel's time for that is kept apart. */
    bool is_exiting, has_final_schedstat;
    int64_t exit_cpu_ns, exit_read_ns, gone_ns;

    struct waiting waiting;   /* At the last poll. Its wait is a cause without a holder, */
    int32_t held_wait;        /* and this is the same with one. */
    bool awaits_vfork;        /* It waits for its child to exec or exit. */
    uint64_t owner_addr;      /* Of the lock that it is waiting for, or 0. */
    int64_t waiting_since_ns; /* An estimate, for the timeline. */
    struct wait_memory wait_memory;
    struct held_samples held;
    int64_t unplaced_runnable_ns;
    struct time_by_stack runnable, blocked;
    struct cpu_samples cpu;
    struct perf_timer perf_timer;
    struct process_ticks ticks_before_hold;
    int64_t signalled_cpu_ns; /* Its CPU time when it last took a sampling signal. */
    struct tracks tracks;

    /* If the runtime follows the thread. */
    uint32_t slot;
    struct thread_page *page;
    struct sample_ring *ring;
    struct event_ring *events; /* NULL without a timeline. */
    uint64_t events_taken;
    /* At the start of the window; the arrays are NULL if that is the thread's own. */
    uint64_t lost_before, sampling_before_ns;
    GArray *counters_before, *arcs_before, *timings_before;
    struct zone_buffer_copy *zone_buffers_before[ZONE_BUFFERS_PER_THREAD];
};

/* For a thread whose whole life so far counts. */
struct traced_thread *thread_new(struct recording *recording, struct address_space *space,
                                 struct locks *locks, pid_t tid);
void thread_free(struct traced_thread *thread);

/* Reads the accounts and the ring, and sees where the thread is waiting. */
void thread_poll(struct traced_thread *thread);
/* The same, for a thread that is waiting for tare, which is no wait of its own. */
void thread_catch_up(struct traced_thread *thread);
/* Where it is waiting now, if it is. This books nothing, since the moment is not a random one. */
struct waiting thread_peek(struct traced_thread *thread);
void thread_drain_ring(struct traced_thread *thread);
/* Adds a sample from the perf ring. */
void thread_add_sample(struct traced_thread *thread, const struct stack_source *source,
                       int64_t time_ns);
/* Stops the thread's perf timer if the runtime no longer wants it. */
void thread_check_perf_timer(struct traced_thread *thread);
/* Adds the wait that it is in, if any, as ending at this time. */
void thread_track_wait(const struct traced_thread *thread, int64_t end_ns, struct tracks *tracks,
                       struct timeline *timeline);
/* Stops the thread's time: now, or when and as its page says if it has ended by itself. */
void thread_end(struct traced_thread *thread, bool by_page);
/* Stops the thread's time because its process has called exit. It is still polled, for the time
 * that the kernel then takes to free the process's memory. */
void thread_exit(struct traced_thread *thread, bool is_caller);
/* Leaves out the time since the last poll, during which tare held the thread up. */
int64_t thread_skip(struct traced_thread *thread);
/* Forgets all that came before now. */
void thread_reset(struct traced_thread *thread);
/* Appends the thread, as it stands, and its costs. */
void thread_flush(const struct traced_thread *thread, struct thread row, struct raw_profile *raw);
