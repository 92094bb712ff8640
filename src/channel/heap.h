/* heap: what the runtime tells the recorder about the heap. This is also the overview of heap
 * profiling.
 *
 * The allocator's functions are hooked (see heap_hooks.h). Each thread adds up the blocks and bytes
 * that it asks for, so those totals are exact. A stack costs microseconds, so only some blocks are
 * sampled (see runtime/heap/heap_sampler.c). A sampled block is sent with its stack through the
 * thread's ring of samples, and its address is put in a table. Every call of free looks in that
 * table, and reports the block if it is there.
 *
 * A block may be freed by any thread, so the events of a process are numbered. A free gets its
 * number before the allocator is called, and an allocation after that. In the order of their
 * numbers, two live blocks therefore never have the same address. The recorder replays the events
 * in that order (see record/collect/heap). */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Each class of sizes is sampled at its own rate, so that a flood of small blocks leaves the large
 * ones exact. The limit of each class is 16 times that of the one before. */
enum { HEAP_CLASSES = 5, SMALL_BLOCK_LIMIT_BYTES = 1024 };

static inline unsigned heap_class_of(uint64_t size_bytes)
{
    unsigned size_class = 0;
    for (uint64_t limit = SMALL_BLOCK_LIMIT_BYTES;
         size_bytes >= limit && size_class < HEAP_CLASSES - 1; limit *= 16)
        size_class++;
    return size_class;
}

/* What one thread has asked for in one class. */
struct heap_totals {
    uint64_t blocks, bytes;
};

/* How often one class is sampled. All processes share it, since they share the recorder. */
struct heap_rate {
    _Atomic uint64_t samples;       /* Only counted while every block is sampled. */
    _Atomic uint64_t stride_bytes;  /* The mean distance between samples after that. */
    _Atomic uint64_t paid_until_ns; /* The budget for samples is used up to this time. */
};

enum heap_action {
    HEAP_ALLOCATED,
    HEAP_FREED,
    HEAP_FREED_AT_ONCE, /* Its thread has allocated nothing since this block. */
    HEAP_MAPPED,
    HEAP_UNMAPPED, /* The range may be any part of any number of mappings. */
    /* What this thread's last event took away lives on, since realloc has failed or mremap has
     * returned. The event gives a mapping's new place and size. */
    HEAP_KEPT,
};

/* A pool's first block may have the address of the chunk that holds it, so its address gets this
 * bit. */
#define HEAP_POOL_BIT (1ULL << 62)

struct heap_payload {
    uint64_t addr, size_bytes;
    /* A sampled block stands for stride_bytes / (size_bytes + 1) like it. This is 0 if the block
     * was certain to be sampled. */
    uint64_t stride_bytes;
    uint32_t serial;
    uint8_t action;
};

enum { MAX_POOLS = 4, POOL_ARGUMENTS = 6 };

/* Which arguments of a pool's two functions hold the size and the block, from 0. */
struct pool_arguments {
    uint8_t size, block;
};
