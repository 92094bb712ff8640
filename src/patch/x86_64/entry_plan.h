/* entry_plan: for each function, how its callers get to its counter, and how much of it is copied.
 */
#pragma once

#include "decode/flow.h"
#include "patch/counting.h"
#include "patch/refusal.h"

enum entry_kind {
    ENTRY_NONE,
    ENTRY_JUMP,
    ENTRY_CALL,    /* A call that ends where the function's first call did. */
    ENTRY_SHORT,   /* A short jump to an island, which holds the long one. */
    ENTRY_CALLERS, /* The function stays as it is, and every caller is redirected. */
};

struct entry {
    enum entry_kind kind;
    enum refusal refusal;
    bool is_frozen;   /* None of its bytes may change. */
    bool opens_frame; /* With its first instruction. */
    bool holds_loop;  /* Branches within the trace stay in it. */
    /* From start, after any endbr64: the bytes overwritten, those never run again, those copied. */
    uint32_t start, patch_end, dead_end, trace_end;
    uint32_t island;
    /* Of the trace, once it is emitted. */
    uint32_t area_offset, first_origin, counter;
    uint32_t counted_offset; /* Where it has finished counting. */
    bool is_timed;
};

struct layout {
    struct flow *flow;
    struct entry *entries; /* One for each piece. */
    GHashTable *islands;   /* From the address of a short branch to that of its island. */
};

static inline struct entry *layout_entry(const struct layout *layout, const struct piece *piece)
{
    return &layout->entries[piece - layout->flow->pieces];
}

/* Whether a branch to target, which lies in `to`, is a call of that function and not a loop. */
static inline bool layout_is_call(const struct layout *layout, const struct piece *from,
                                  enum insn_flow flow, const struct piece *to, uint64_t target)
{
    const struct entry *entry = layout_entry(layout, to);
    return target == to->addr && (flow == FLOW_CALL || from->whole != to ||
                                  entry->start != to->addr || entry->opens_frame);
}

void layout_screen(struct layout *layout, const struct counting_options *options);
void layout_place(struct layout *layout);
struct plan *layout_emit(struct layout *layout, const struct counting_options *options);
