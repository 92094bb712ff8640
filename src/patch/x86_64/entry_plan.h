/* entry_plan: the working state of the counting planner, which decides how each function's callers
 * reach its counter.
 *
 * Each counted function gets a trampoline in the area. The trampoline increments the counter, runs
 * a copy of the function's first instructions, and jumps back to the rest. Direct calls are
 * redirected to the trampoline, which saves them a jump. All other callers enter the function as
 * usual, and meet a patch at its entry that leads to the trampoline.
 *
 * A small function that calls nothing is copied whole, and its forward branches stay in the copy,
 * so that the processor's caches and predictors need not hold two versions of it. Its loops still
 * lead back to the original. A thread therefore soon leaves the copy, as a debugger or a program
 * that changes its own code needs it to.
 *
 * The patch overwrites instructions, so no branch may still lead into the overwritten bytes. Such a
 * branch is redirected to the copy of its target, and if that is impossible the function is
 * refused. A short branch cannot reach the area, so it goes through an "island": a five-byte jump
 * that is placed in spare bytes nearby. Spare bytes are padding, or instructions that never run
 * again because a trampoline has replaced them.
 *
 * Planning takes three passes, which are declared at the end of this file. */
#pragma once

#include "decode/flow.h"
#include "patch/counting_options.h"
#include "patch/refusal.h"

/* The patch at a function's entry. ENTRY_NONE means that the function is not counted, and
 * ENTRY_JUMP is the usual five-byte jump. */
enum entry_kind {
    ENTRY_NONE,
    ENTRY_JUMP,
    ENTRY_CALL,    /* A call with the same return address as the call that it overwrites. */
    ENTRY_SHORT,   /* A two-byte jump to an island. */
    ENTRY_CALLERS, /* No patch. All callers are known, and each is redirected. */
};

struct function_entry {
    enum entry_kind kind;
    enum refusal refusal;
    bool is_frozen;   /* None of its bytes may change. */
    bool opens_frame; /* Its first instruction pushes a register or lowers the stack pointer. */
    bool holds_loop;  /* The trampoline holds a whole loop, whose branches stay inside it. */
    /* `start` is the entry, after any endbr64. From there, the bytes up to `patch_end` are
     * overwritten, those up to `dead_end` never run again, and those up to `trampoline_end` are
     * copied. */
    uint32_t start, patch_end, dead_end, trampoline_end;
    /* The end of the trampoline's copy. It is `trampoline_end`, unless the function is small enough
     * to be copied whole. */
    uint32_t copy_end;
    uint32_t island; /* The address of the island, for ENTRY_SHORT. */
    /* The remaining members are set when the trampoline is emitted. */
    uint32_t area_offset, first_origin, counter;
    uint32_t counted_offset; /* The offset in the area just after the counting code. */
    bool is_timed;
};

struct entry_plan {
    struct flow *flow;
    struct function_entry *entries; /* One for each piece. */
    GHashTable *islands;            /* Maps the address of a short branch to that of its island. */
};

static inline struct function_entry *entry_plan_entry(const struct entry_plan *entry_plan,
                                                      const struct piece *piece)
{
    return &entry_plan->entries[piece - entry_plan->flow->pieces];
}

/* Whether a branch from the piece `from` to `target`, in the piece `to`, counts as a call. A jump
 * to a function's own first byte is a loop, unless that byte begins an endbr64 or opens a stack
 * frame. */
static inline bool entry_plan_is_call(const struct entry_plan *entry_plan, const struct piece *from,
                                      enum insn_flow flow, const struct piece *to, uint64_t target)
{
    const struct function_entry *entry = entry_plan_entry(entry_plan, to);
    return target == to->addr && (flow == FLOW_CALL || from->whole != to ||
                                  entry->start != to->addr || entry->opens_frame);
}

/* Pass 1, in eligibility.c: refuses the functions that cannot be patched safely. */
void entry_plan_check_eligibility(struct entry_plan *entry_plan,
                                  const struct counting_options *options);
/* Pass 2, in placement.c: chooses each function's patch, the extent of its copy, and its
 * islands. */
void entry_plan_place(struct entry_plan *entry_plan);
/* Pass 3, in trampoline.c: writes the trampolines and edits, and returns the finished plan. */
struct plan *entry_plan_emit(struct entry_plan *entry_plan, const struct counting_options *options);
