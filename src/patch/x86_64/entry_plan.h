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

struct function_entry {
    enum entry_kind kind;
    enum refusal refusal;
    bool is_frozen;   /* None of its bytes may change. */
    bool opens_frame; /* With its first instruction. */
    bool holds_loop;  /* Branches within the trace stay in it. */
    /* From start, after any endbr64: the bytes overwritten, those never run again, those copied. */
    uint32_t start, patch_end, dead_end, trampoline_end;
    uint32_t island;
    /* Of the trace, once it is emitted. */
    uint32_t area_offset, first_origin, counter;
    uint32_t counted_offset; /* Where it has finished counting. */
    bool is_timed;
};

struct entry_plan {
    struct flow *flow;
    struct function_entry *entries; /* One for each piece. */
    GHashTable *islands;            /* From the address of a short branch to that of its island. */
};

static inline struct function_entry *entry_plan_entry(const struct entry_plan *entry_plan,
                                                      const struct piece *piece)
{
    return &entry_plan->entries[piece - entry_plan->flow->pieces];
}

/* Whether a branch to target, which lies in `to`, is a call of that function and not a loop. */
static inline bool entry_plan_is_call(const struct entry_plan *entry_plan, const struct piece *from,
                                      enum insn_flow flow, const struct piece *to, uint64_t target)
{
    const struct function_entry *entry = entry_plan_entry(entry_plan, to);
    return target == to->addr && (flow == FLOW_CALL || from->whole != to ||
                                  entry->start != to->addr || entry->opens_frame);
}

void entry_plan_check_eligibility(struct entry_plan *entry_plan,
                                  const struct counting_options *options);
void entry_plan_place(struct entry_plan *entry_plan);
struct plan *entry_plan_emit(struct entry_plan *entry_plan, const struct counting_options *options);
