/* zone_writer: the right to write in one of a thread's books, and a memory of the names met there.
 */
#pragma once

#include "runtime/runtime.h"
#include "runtime/zones/labels.h"

enum { MEMO_BITS = 12 };

struct memo {
    uint64_t name; /* A literal's address, or the hash of any other. */
    const char *site;
    uint64_t context;
    uint64_t id; /* As of a zone, without its depth. */
};

struct zone_writer {
    struct zone_buffer *buffer;
    uint64_t busy_sp; /* Of the call that is writing, or 0. */
    uint32_t number;
    _Alignas(64) struct memo memos[1 << MEMO_BITS];
};

extern _Thread_local struct zone_writer *first_zone_writer;
extern struct zone_buffer_settings zone_writer_settings;

bool zone_writers_attach(int socket, const struct zone_buffer_settings *settings);
void zone_writers_detach(void);
struct zone_buffer *
zone_writers_buffer(uint32_t number); /* Of any thread; NULL if there is none. */
/* Makes a book that is all zeros ready for writing. */
void zone_writer_open(struct zone_writer *writer, struct zone_buffer *buffer, uint32_t number);
/* Copies a path into the book, with its ancestors and their labels. */
void zone_writer_copy_path(struct zone_writer *writer, uint32_t number);
/* Work of no fixed cost is timed, and taken off the zones that are open. */
uint64_t zone_writer_begin_overhead(const struct zone_writer *writer);
void zone_writer_end_overhead(struct zone_writer *writer, uint64_t start_ticks);

struct zone_writer *zone_writer_take_another(uint64_t sp);
uint64_t zone_writer_learn(struct zone_writer *writer, struct memo *memo, struct memo key,
                           struct naming naming);

static inline void zone_writer_hold(struct zone_writer *writer, uint64_t sp)
{
    writer->busy_sp = sp;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Returns NULL, and reports a loss, if the thread can have no book. */
static inline struct zone_writer *zone_writer_take(uint64_t sp)
{
    struct zone_writer *writer = first_zone_writer;
    if (__builtin_expect(!writer || writer->busy_sp, false))
        return zone_writer_take_another(sp);
    zone_writer_hold(writer, sp);
    return writer;
}

static inline void zone_writer_release(struct zone_writer *writer)
{
    atomic_signal_fence(memory_order_seq_cst);
    writer->busy_sp = 0;
}

/* A literal's address may mean another text once the loader has changed something. */
static inline struct memo zone_writer_key(enum label_kind kind, uint32_t parent,
                                          struct naming naming)
{
    uint64_t module_map = atomic_load_explicit(&runtime.module_map, memory_order_relaxed);
    return (struct memo){ naming.is_literal ? (uint64_t)naming.name
                                            : labels_hash(naming.name, naming.size),
                          naming.site, module_map << 32 | kind << 16 | parent, 0 };
}

static inline struct memo *zone_writer_memo(struct zone_writer *writer, struct memo key)
{
    uint64_t mixed = (key.name + ((uint64_t)key.site << 1) + (key.context << 24));
    return &writer->memos[mixed * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)];
}

static inline bool memo_is(const struct memo *memo, struct memo key)
{
    return memo->name == key.name && memo->site == key.site && memo->context == key.context;
}

/* The id of a name, whose rows are then in the book. Only a zone has a parent. */
static inline uint64_t zone_writer_find(struct zone_writer *writer, enum label_kind kind,
                                        uint32_t parent, struct naming naming)
{
    struct memo key = zone_writer_key(kind, parent, naming), *memo = zone_writer_memo(writer, key);
    return __builtin_expect(memo_is(memo, key), true)
               ? memo->id
               : zone_writer_learn(writer, memo, key, naming);
}
