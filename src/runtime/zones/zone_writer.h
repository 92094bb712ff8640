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

struct scribe {
    struct book *book;
    uint64_t busy_sp; /* Of the call that is writing, or 0. */
    uint32_t number;
    _Alignas(64) struct memo memos[1 << MEMO_BITS];
};

extern _Thread_local struct scribe *first_scribe;
extern struct book_settings scribe_settings;

bool scribes_attach(int socket, const struct book_settings *settings);
void scribes_detach(void);
struct book *scribes_book(uint32_t number); /* Of any thread; NULL if there is none. */
/* Makes a book that is all zeros ready for writing. */
void scribe_open(struct scribe *scribe, struct book *book, uint32_t number);
/* Copies a path into the book, with its ancestors and their labels. */
void scribe_copy_path(struct scribe *scribe, uint32_t number);
/* Work of no fixed cost is timed, and taken off the zones that are open. */
uint64_t scribe_begin_chore(const struct scribe *scribe);
void scribe_end_chore(struct scribe *scribe, uint64_t start_ticks);

struct scribe *scribe_take_another(uint64_t sp);
uint64_t scribe_learn(struct scribe *scribe, struct memo *memo, struct memo key,
                      struct naming naming);

static inline void scribe_hold(struct scribe *scribe, uint64_t sp)
{
    scribe->busy_sp = sp;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Returns NULL, and reports a loss, if the thread can have no book. */
static inline struct scribe *scribe_take(uint64_t sp)
{
    struct scribe *scribe = first_scribe;
    if (__builtin_expect(!scribe || scribe->busy_sp, false))
        return scribe_take_another(sp);
    scribe_hold(scribe, sp);
    return scribe;
}

static inline void scribe_release(struct scribe *scribe)
{
    atomic_signal_fence(memory_order_seq_cst);
    scribe->busy_sp = 0;
}

/* A literal's address may mean another text once the loader has changed something. */
static inline struct memo scribe_key(enum label_kind kind, uint32_t parent, struct naming naming)
{
    uint64_t layout = atomic_load_explicit(&runtime.layout, memory_order_relaxed);
    return (struct memo){ naming.is_literal ? (uint64_t)naming.name
                                            : labels_hash(naming.name, naming.size),
                          naming.site, layout << 32 | kind << 16 | parent, 0 };
}

static inline struct memo *scribe_memo(struct scribe *scribe, struct memo key)
{
    uint64_t mixed = (key.name + ((uint64_t)key.site << 1) + (key.context << 24));
    return &scribe->memos[mixed * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)];
}

static inline bool memo_is(const struct memo *memo, struct memo key)
{
    return memo->name == key.name && memo->site == key.site && memo->context == key.context;
}

/* The id of a name, whose rows are then in the book. Only a zone has a parent. */
static inline uint64_t scribe_find(struct scribe *scribe, enum label_kind kind, uint32_t parent,
                                   struct naming naming)
{
    struct memo key = scribe_key(kind, parent, naming), *memo = scribe_memo(scribe, key);
    return __builtin_expect(memo_is(memo, key), true) ? memo->id
                                                      : scribe_learn(scribe, memo, key, naming);
}
