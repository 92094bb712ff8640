/* timed_call: the two halves of timing one call, which run between the program's functions. */
#pragma once

#include "channel/memory.h"
#include "runtime/x86_64/trace_calls.h"

enum { OPEN_CALL_COUNT = 1 << 20, TAIL_CALL_COUNT = 1 << 10 };

struct open_call {
    uint64_t sp; /* Where its return address lies; 0 once it has returned. */
    uint64_t start_ticks;
    uint64_t callees_before_parts, cost_before_parts;
    uint32_t counter, thread_serial;
    uint16_t tail_calls_before;
    uint16_t tail_depth; /* How many calls end with it, because each jumped to the next. */
};

struct timed_thread {
    uint32_t serial;
    struct timing_records *records;
    /* Running sums, of which a call takes the difference: so it needs no link to its callees, and
     * one that never returns leaves nothing to clean up. */
    uint64_t callees_parts, cost_parts;
    uint16_t tail_call_count;
    struct open_call tail_calls[TAIL_CALL_COUNT];
    uint16_t record_numbers[MAX_COUNTERS]; /* Only hints, so they outlast the thread harmlessly. */
};

struct timed_process {
    /* By stack pointer, and for all threads, since a coroutine may return on another. A collision
     * loses a measurement and nothing else. */
    struct open_call *open_calls;
    struct timing_cost cost;
    uint32_t first_serial, frame_shift;
    bool uses_cycles;
};

extern struct timed_process timed_process;
extern _Thread_local struct timed_thread *timed_thread;

/* From timing_stubs.S. */
extern const uint8_t timing_stub_model[TIMING_STUB_BYTES];
void timing_probe_timed(void);
void timing_probe_plain(void);

KEEPS_REGISTERS void timing_leave(void);
