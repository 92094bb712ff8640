/* timing: the statistics of timed calls, which each thread keeps after its counters.
 *
 * A timed function's entry trace runs, with its counter's offset as N:
 *
 *           push $N
 *           call *timing_enter     replaces N by where to go: a stub, or `untimed`
 *           lea  16(%rsp), %rsp    drops the return address too
 *           jmp  *-16(%rsp)
 *  untimed: lea  -8(%rsp), %rsp
 *  body:    the function
 *
 * A stub calls the body in its caller's place, and ends the measurement on the way back. */
#pragma once

/* From the return address of that call. */
#define TIMING_UNTIMED_OFFSET 9
#define TIMING_BODY_OFFSET 14

/* The pool is the stubs' code, and then a struct timing_stub for each, equally far on. */
#define TIMING_STUB_BYTES 32
#define TIMING_STUB_PUSHED_AT 12 /* From here on it has put the return address back. */
#define TIMING_POOL_BITS 21
#define TIMING_POOL_BYTES (1 << TIMING_POOL_BITS)

#ifndef __ASSEMBLER__
#include <stdint.h>

/* Never changes once made, so no longjmp, exception or coroutine can lose a return address. */
struct timing_stub {
    _Alignas(TIMING_STUB_BYTES) _Atomic uint64_t return_addr;
    _Atomic uint64_t body;
    uint64_t frame_shift; /* For the unwind rules. */
};

enum timing_clock { TIMING_OFF, TIMING_BY_CYCLES, TIMING_BY_KERNEL /* Its ticks are ns. */ };

/* What carries a process's exceptions, which must pass through the stubs. */
enum unwinder {
    UNWINDER_LIBGCC,
    UNWINDER_LLVM,   /* Takes a frame's address for the stack pointer, so there is no shift. */
    UNWINDER_NONGNU, /* Writes a handler's address over the return address, which stubs share. */
};

enum { TIMING_TICK_PARTS = 64 };

/* The clock's own cost, in parts of a tick. */
struct timing_cost {
    uint32_t inner_parts; /* What an empty function reads. The records still include it. */
    uint32_t outer_parts; /* What a timed call adds to its callers. They do not. */
};

/* Each power of two is cut into 32 buckets, so a percentile is right to 3%. */
enum {
    TIMING_STEP_BITS = 5,
    TIMING_TICKS_BITS = 48,
    TIMING_BUCKETS = (TIMING_TICKS_BITS - TIMING_STEP_BITS + 1) << TIMING_STEP_BITS,
};

static inline uint32_t timing_bucket(uint64_t ticks)
{
    uint32_t shift = 63 - TIMING_STEP_BITS - __builtin_clzll(ticks | 1 << TIMING_STEP_BITS);
    return (shift << TIMING_STEP_BITS) + (uint32_t)(ticks >> shift);
}

static inline uint64_t timing_bucket_start(uint32_t bucket)
{
    uint32_t octave = bucket >> TIMING_STEP_BITS, shift = octave ? octave - 1 : 0;
    return (uint64_t)(bucket - (shift << TIMING_STEP_BITS)) << shift;
}

/* In ticks. Whole numbers add up exactly, however many calls there are. */
struct timing_record {
    unsigned __int128 squares, self_squares;
    uint64_t sum, self_sum, min, max;
    uint32_t key; /* Its function's counter, plus one. */
    uint64_t buckets[TIMING_BUCKETS];
};

static inline __attribute__((always_inline)) void timing_add(struct timing_record *record,
                                                             uint64_t ticks, uint64_t self_ticks)
{
    record->buckets[timing_bucket(ticks)]++;
    record->sum += ticks;
    record->squares += (unsigned __int128)ticks * ticks;
    record->self_sum += self_ticks;
    record->self_squares += (unsigned __int128)self_ticks * self_ticks;
    if (ticks < record->min)
        record->min = ticks;
    if (ticks > record->max)
        record->max = ticks;
}

struct timing_records {
    _Atomic uint32_t count;
    struct timing_record records[];
};

enum {
    TIMING_RECORDS_BYTES = 64 << 20,
    TIMING_MAX_RECORDS = TIMING_RECORDS_BYTES / sizeof(struct timing_record) - 1,
};
#endif
