#include "runtime/x86_64/timed_call.h"

#include <sys/syscall.h>
#include <time.h>

enum { STUB_COUNT = TIMING_POOL_BYTES / TIMING_STUB_BYTES, MAX_PROBES = 32, MAX_TAIL_DEPTH = 16 };

struct timed_process timed_process;
_Thread_local struct timed_thread *timed_thread;

TRACE_INLINE uint64_t read_clock(void)
{
    if (__builtin_expect(timed_process.uses_cycles, true))
        return __builtin_ia32_rdtsc();
    struct timespec now = { 0 };
    long call = SYS_clock_gettime;
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(CLOCK_MONOTONIC), "S"(&now)
                     : "rcx", "r11", "memory");
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Frames of one stack stay neighbours, and stacks 8 MB apart are scattered. */
TRACE_INLINE struct open_call *open_call_at(uint64_t sp)
{
    return &timed_process.open_calls[((sp >> 4) + (sp >> 23) * 0x9e377) % OPEN_CALL_COUNT];
}

TRACE_INLINE uint64_t stub_for(uint64_t return_addr, uint64_t body)
{
    struct timing_stub *stubs = (void *)(timing_pool + TIMING_POOL_BYTES);
    uint64_t first = (return_addr ^ body << 13) * 0x9e3779b97f4a7c15 >> 40;
    for (uint64_t probe = first; probe < first + MAX_PROBES; probe++) {
        struct timing_stub *stub = &stubs[probe % STUB_COUNT];
        uint64_t found = stub->return_addr;
        if (found == 0 && atomic_compare_exchange_strong(&stub->return_addr, &found, return_addr)) {
            stub->frame_shift = timed_process.frame_shift;
            stub->body = body;
        } else if (found != return_addr || stub->body != body) {
            continue;
        }
        return (uint64_t)stub - TIMING_POOL_BYTES;
    }
    return 0;
}

/* A function that is jumped to returns through the stub of the one that jumped. */
TRACE_INLINE uint16_t set_aside(struct timed_thread *thread, const struct open_call *call,
                                uint64_t sp)
{
    if (call->sp != sp || call->thread_serial != thread->serial ||
        call->tail_depth == MAX_TAIL_DEPTH)
        return 0;
    thread->tail_calls[thread->tail_call_count++ % TAIL_CALL_COUNT] = *call;
    return call->tail_depth + 1;
}

void timing_enter(void)
{
    volatile struct trace_frame *frame = TRACE_FRAME();
    uint64_t trace = frame->trace_addr, return_addr = frame->return_addr;
    uint64_t sp = (uint64_t)&frame->return_addr;
    uint32_t counter = (uint32_t)frame->argument / sizeof(uint64_t);
    struct timed_thread *thread = timed_thread;
    frame->argument = trace + TIMING_UNTIMED_OFFSET;
    if (!thread || return_addr == 0) /* A coroutine's first function may have nowhere to return. */
        return;

    struct open_call *call = open_call_at(sp);
    uint16_t tail_depth = 0;
    if (timing_is_stub(return_addr)) {
        tail_depth = set_aside(thread, call, sp);
        if (tail_depth == 0)
            return;
    } else {
        uint64_t stub = stub_for(return_addr, trace + TIMING_BODY_OFFSET);
        if (stub == 0)
            return;
        frame->argument = stub;
    }
    call->sp = sp;
    call->callees_before_parts = thread->callees_parts;
    call->cost_before_parts = thread->cost_parts;
    call->counter = counter;
    call->thread_serial = thread->serial;
    call->tail_calls_before = thread->tail_call_count;
    call->tail_depth = tail_depth;
    call->start_ticks = read_clock();
}

TRACE_INLINE struct timing_record *record_of(struct timed_thread *thread, uint32_t counter)
{
    struct timing_records *all = thread->records;
    uint32_t number = thread->record_numbers[counter % MAX_COUNTERS];
    if (number < all->count && all->records[number].counter == counter)
        return &all->records[number];
    if (all->count >= TIMING_MAX_RECORDS)
        return NULL;
    number = atomic_fetch_add(&all->count, 1) % TIMING_MAX_RECORDS;
    thread->record_numbers[counter % MAX_COUNTERS] = (uint16_t)number;
    all->records[number].counter = counter;
    all->records[number].min = UINT64_MAX;
    return &all->records[number];
}

TRACE_INLINE uint64_t less(uint64_t value, uint64_t part)
{
    return part < value ? value - part : 0;
}

TRACE_INLINE uint64_t whole_ticks(uint64_t parts)
{
    return (parts + TIMING_TICK_PARTS / 2) / TIMING_TICK_PARTS;
}

TRACE_INLINE void close_call(struct timed_thread *thread, const struct open_call *call,
                             uint64_t end_ticks)
{
    uint64_t ticks = end_ticks - call->start_ticks, self_ticks = ticks;
    /* A clock that runs backward between processors gives a huge number too. */
    if (ticks >> TIMING_TICKS_BITS || call->thread_serial < timed_process.first_serial)
        return;
    if (call->thread_serial == thread->serial) {
        ticks = less(ticks, whole_ticks(thread->cost_parts - call->cost_before_parts));
        /* Noise can make callees take less than no time, and cutting that off would bias the mean.
         */
        int64_t callees_parts = (int64_t)(thread->callees_parts - call->callees_before_parts);
        int64_t self_parts = (int64_t)ticks * TIMING_TICK_PARTS - callees_parts;
        self_ticks = self_parts > 0 ? whole_ticks((uint64_t)self_parts) : 0;
        thread->callees_parts =
            call->callees_before_parts + ticks * TIMING_TICK_PARTS - timed_process.cost.inner_parts;
    }
    struct timing_record *record = record_of(thread, call->counter);
    if (!record)
        return;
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

void timing_leave(void)
{
    uint64_t end_ticks = read_clock(), sp = (uint64_t)__builtin_frame_address(0) + sizeof sp;
    struct timed_thread *thread = timed_thread;
    struct open_call *call = open_call_at(sp);
    while (thread && call->sp == sp) {
        close_call(thread, call, end_ticks);
        call->sp = 0;
        if (call->thread_serial != thread->serial)
            return;
        thread->tail_call_count = call->tail_calls_before;
        if (call->tail_depth == 0) {
            thread->cost_parts += timed_process.cost.outer_parts;
            return;
        }
        /* Of a tail call's cost, its caller has seen only the way in. */
        thread->cost_parts += timed_process.cost.outer_parts / 2;
        call = &thread->tail_calls[--thread->tail_call_count % TAIL_CALL_COUNT];
    }
}
