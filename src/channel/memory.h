/* memory: what the runtime and the recorder share. The recorder owns it, so no ending of the
 * program loses anything; and the program can scribble on it, so the recorder believes none of it.
 *
 * Each process has a sparse file: a process_page, then a slot for each thread. A slot is a
 * thread_page, a ring of samples, the thread's counters and, for a timeline, its ring of events. */
#pragma once

#include "channel/book.h"
#include "channel/process_page.h"
#include "channel/registers.h"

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

/* How the runtime samples each thread. */
struct sampling_settings {
    uint32_t signal;
    uint64_t interval_ns; /* 0 if samples come from elsewhere. */
};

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
    uint64_t start_ns;                /* CLOCK_MONOTONIC */
    uint32_t books[BOOKS_PER_THREAD]; /* Each one's number plus one, or 0. */
    volatile uint32_t waits_for_gpu;
    _Atomic uint32_t has_question;

    /* As the thread ends. */
    uint64_t end_ns, cpu_ns;
    uint32_t ever_blocked;
    char name[16];

    _Atomic uint64_t head, lost; /* The ring's positions are in words, and never wrap. */
    _Alignas(64) _Atomic uint64_t tail;
    struct stack_gap gap; /* The recorder's advice. */
};

enum {
    STACK_BLOCK_WORDS = 32,
    STACK_BLOCK_BYTES = STACK_BLOCK_WORDS * sizeof(uint64_t),
    STACK_MAX_BYTES = 8 << 20,
};

/* The recorder keeps a copy of each stack, addressed modulo STACK_MAX_BYTES. A sample is followed
 * by the blocks that the copy lacks, each as its address and its words. */
struct sample {
    uint64_t cpu_ns;   /* Since the thread's last sample. */
    uint64_t time_ns;  /* CLOCK_MONOTONIC, for a timeline only. */
    uint64_t question; /* Unless it is 0, this only asks for its place (see place.h). */
    uint64_t stack_start, stack_end;
    struct stack_gap gap; /* Left out. */
    uint32_t layout;
    uint16_t block_count;
    uint8_t after_system_call;
    uint8_t held_locks; /* A bit for each of owner_addrs that had this thread's id. */
    uint64_t registers[REGISTER_COUNT];
};

enum { SAMPLE_WORDS = sizeof(struct sample) / sizeof(uint64_t) };
