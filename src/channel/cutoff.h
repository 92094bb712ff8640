/* cutoff: how a process that can no longer reach the recorder's socket says which program it is
 * about to run without the runtime. It still has the recording's page mapped, so it writes there.
 */
#pragma once

#include "channel/memory.h"

enum cutoff_cause {
    CUTOFF_NONE,
    CUTOFF_NAMESPACE, /* Abstract sockets belong to a network namespace. */
    CUTOFF_FORBIDDEN, /* By Landlock's scope, or another security module. */
};

struct cutoff {
    _Atomic uint32_t cause; /* Written last. The recorder resets it when it has read the rest. */
    int32_t process;        /* The one that the program replaces, or -1 for a child of vfork. */
    char name[64];          /* The program's. It may lack the terminating zero. */
};

enum { MAX_CUTOFFS = 64 };

/* The rows are used in turn. Overwriting one that is still unread loses only a note. */
struct cutoffs {
    _Atomic uint32_t count;
    struct cutoff rows[MAX_CUTOFFS];
};

/* They lie at the end of the recording's page. */
static inline struct cutoffs *cutoffs_in(struct recording_page *page)
{
    _Static_assert(sizeof *page + sizeof(struct cutoffs) <= MEMORY_PAGE_BYTES, "They overlap.");
    return (struct cutoffs *)((char *)page + MEMORY_PAGE_BYTES) - 1;
}
