/* memory: what the runtime and the recorder share. The recorder owns it, so no ending of the
 * program loses anything; and the program can scribble on it, so the recorder believes none of it.
 *
 * Each process has a sparse file: a process_page, then a slot for each thread. A slot is a
 * thread_page, a ring of samples, the thread's counters and, for a timeline, its ring of events. */
#pragma once

#include "channel/process_page.h"
#include "channel/registers.h"
#include "channel/zone_buffer.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MEMORY_PAGE_BYTES = 64 << 10, /* A multiple of every machine's page. */
    MAX_COUNTERS = 1 << 20,
    RING_WORDS = 64 << 10,
    COUNTERS_OFFSET = MEMORY_PAGE_BYTES + RING_WORDS * sizeof(uint64_t),
};

static inline uint64_t slot_offset(uint32_t slot, uint64_t block_bytes)
{
    return MEMORY_PAGE_BYTES + slot * (COUNTERS_OFFSET + block_bytes);
}

/* glibc keeps this signal for itself, and lets no program block, catch or wait for it. */
enum { SIGNAL_SETXID = 33 };

/* How the runtime samples each thread. */
struct sampling_settings {
    uint32_t signal;
    uint64_t period_ns; /* The CPU time between samples; 0 if they come from the perf ring. */
    uint64_t tick_ns;   /* The kernel's tick. */
};

/* A thread that is ending waits at most this long for the recorder to read its accounts. A late
 * answer costs only accuracy, in how the last few milliseconds were spent. */
enum { POLL_TIMEOUT_NS = 50000000 };

/* One for the whole recording. */
struct recording_page {
    _Atomic uint32_t doorbell; /* A futex: some process has a question. */
    /* A robust futex that the recorder holds, so the kernel marks it however tare ends. */
    _Atomic uint32_t recorder;
    _Atomic int32_t arrivals; /* Forks and execs that have begun, and not yet said hello. */
};

static inline bool recording_is_open(const struct recording_page *page)
{
    return (atomic_load_explicit(&page->recorder, memory_order_relaxed) & FUTEX_TID_MASK) != 0;
}

/* The inside of a huge stack frame, which unwinding does not read. */
struct stack_gap {
    uint64_t start, end;
};

struct thread_page {
    int32_t tid;
    uint64_t start_ns;                              /* CLOCK_MONOTONIC */
    uint32_t zone_buffers[ZONE_BUFFERS_PER_THREAD]; /* Each one's number plus one, or 0. */
    volatile uint32_t waits_for_gpu;
    _Atomic uint32_t has_request;

    /* As the thread ends, or calls exit. */
    uint64_t end_ns, cpu_ns;
    uint32_t ever_blocked;
    char name[16];

    /* The thread's perf timer, which the recorder owns (see record/collect/cpu/perf_timer.h). The
     * recorder sets the period before it reads the flag, and the runtime clears the flag before it
     * reads the period, so a timer never starts unnoticed. */
    _Atomic uint32_t accepts_perf_timer;
    _Atomic uint64_t perf_period_ns; /* 0 while there is no such timer. */
    uint64_t perf_from_ns; /* CLOCK_MONOTONIC. Its first sample stands for the time from here on. */
    uint64_t sampling_ns;  /* The CPU time that the thread has spent copying its stack. */

    _Atomic uint64_t head, lost; /* The ring's positions are in words, and never wrap. */
    _Alignas(64) _Atomic uint64_t tail;
    struct stack_gap gap; /* The recorder's advice. */
};

enum {
    STACK_BLOCK_WORDS = 32,
    STACK_BLOCK_BYTES = STACK_BLOCK_WORDS * sizeof(uint64_t),
    STACK_MAX_BYTES = 8 << 20,
};

enum sample_flag {
    SAMPLE_AT_TICK = 1 << 0,   /* It is from the timer on the kernel's tick, not the perf timer. */
    SAMPLE_IN_KERNEL = 1 << 1, /* That tick found the thread in the kernel. */
    SAMPLE_IS_LATE = 1 << 2,   /* Its signal was blocked, so its time was spent somewhere else. */
};

/* The recorder keeps a copy of each stack, addressed modulo STACK_MAX_BYTES. A sample is followed
 * by the blocks that the copy lacks, each as its address and its words. */
struct sample {
    uint64_t cpu_ns; /* The CPU time that its stack stands for; 0 if it comes without a stack. */
    /* For a tick: the CPU time of the ticks since the last such sample, the thread's CPU clock,
     * and how often the thread has been preempted. */
    uint64_t ticks_ns, clock_ns, preemptions;
    uint64_t time_ns;    /* CLOCK_MONOTONIC, for a timeline only. */
    uint64_t request_id; /* Unless it is 0, this only asks for its place (see place.h). */
    uint64_t stack_start, stack_end;
    struct stack_gap gap; /* Left out. */
    uint32_t module_map;
    uint16_t block_count;
    uint8_t flags;
    uint8_t held_locks; /* A bit for each of owner_addrs that had this thread's id. */
    uint64_t registers[REGISTER_COUNT];
};

enum { SAMPLE_WORDS = sizeof(struct sample) / sizeof(uint64_t) };
