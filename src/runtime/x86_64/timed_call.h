/* timed_call: the two halves of timing one call, which run between the program's functions. */
#pragma once

#include "channel/memory.h"
#include "runtime/x86_64/trampoline_calls.h"

enum { OPEN_CALL_COUNT = 1 << 20, TAIL_CALL_COUNT = 1 << 10 };

/* Where a thread stands. A call takes the difference of these running sums: so it needs no link to
 * its callees, and one that never returns leaves nothing to clean up. */
struct standing {
    uint64_t callees_parts, cost_parts;
    union {
        struct {
            uint32_t thread_serial;
            uint16_t tail_call_count;
            /* 0, except in a call with which this many others end, since each jumped to the next.
             */
            uint16_t tail_depth;
        };
        uint64_t lineage; /* All three at once. */
    };
};

struct open_call {
    uint64_t sp; /* Where its return address lies; 0 once it has returned. */
    uint64_t start_ticks;
    struct standing before;
    uint32_t key; /* Of its record. */
};

struct timed_thread {
    struct standing now;
    struct timing_records *records;
    struct open_call tail_calls[TAIL_CALL_COUNT];
    /* By key. Only hints, so they outlast the thread harmlessly. */
    uint32_t record_offsets[MAX_COUNTERS + 1];
};

struct timed_process {
    /* By stack pointer, and for all threads, since a coroutine may return on another. A collision
     * loses a measurement and nothing else. */
    struct open_call *open_calls;
    struct timing_cost cost;
    uint32_t first_serial;
    enum unwinder unwinder;
    bool uses_cycles;
};

extern struct timed_process timed_process;
extern _Thread_local struct timed_thread *timed_thread;

/* From timing_stubs.S. */
extern const uint8_t timing_stub_model[TIMING_STUB_BYTES];
void timing_probe_timed(void);
void timing_probe_plain(void);

KEEPS_REGISTERS void timing_leave(void);
/* Those two do only the usual case themselves, and so have few registers to save. */
KEEPS_REGISTERS void timing_enter_any(volatile struct trampoline_frame *frame);
KEEPS_REGISTERS void timing_leave_any(uint64_t sp, uint64_t end_ticks);
