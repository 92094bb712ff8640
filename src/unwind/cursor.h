/* cursor: the current frame of a walk up the stack. cursor_locate() finds the frame's code and
 * rule, and cursor_leave() applies the rule to reach the caller. A cursor is a plain value, so a
 * copy can try a walk without disturbing the original. */
#pragma once

#include "unwind/abi.h"
#include "unwind/rules.h"

struct cursor {
    struct state state;
    struct unwind_code code;
    const struct rule *rule;
    bool has_guessed; /* Some earlier step relied on a guess, and not only on unwind tables. */
    /* How many more steps may move to a lower stack address, as when leaving a signal stack.
     * Without a limit, a corrupt stack could loop for ever. */
    int switches_left;
};

/* Sets the cursor's `code` and `rule` for its pc. Returns false if the pc is not in code, or is not
 * plausible as a return address. */
static inline bool cursor_locate(struct cursor *cursor)
{
    struct state *state = &cursor->state;
    uint64_t addr = state->value[REGISTER_PC] - !state->is_exact;
    cursor->code = (struct unwind_code){ 0 };
    if (!state->target->find_code(state->target->context, addr, &cursor->code))
        return false;
    const struct rule *rule = rules_at(cursor->code.rules, cursor->code.addr, state->is_exact);
    cursor->rule = rule;
    state->value[REGISTER_SP] += cursor->code.sp_adjust_bytes;
    if (state->is_exact)
        return true;
    /* A return address normally follows a call. We trust unwind tables to lead through a trampoline
     * that does not, but we do not trust a guess. */
    bool is_doubtful = cursor->has_guessed || rule_is_guess(rule);
    return rule->follows_call || rule->is_planted || rule->kind == RULE_SIGNAL || !is_doubtful;
}

/* Moves the cursor's state to the caller, which must then be located. Returns false if the rule
 * cannot be applied, or if it does not move up the stack and no stack switch explains that. */
static inline bool cursor_leave(struct cursor *cursor)
{
    const struct rule *rule = cursor->rule;
    bool was_exact = cursor->state.is_exact;
    uint64_t old_sp = cursor->state.value[REGISTER_SP];
    cursor->has_guessed |= rule_is_guess(rule);
    if (!rule_apply(rule, &cursor->state))
        return false;
    uint64_t sp = cursor->state.value[REGISTER_SP];
    if (sp > old_sp)
        return true;
    if (rule_is_guess(rule) || (sp == old_sp && !was_exact))
        return false;
    return cursor->switches_left-- > 0;
}

/* Moves to the caller and locates it. After a failure, the cursor cannot be used. */
static inline bool cursor_step(struct cursor *cursor)
{
    return cursor_leave(cursor) && cursor_locate(cursor);
}

/* Whether the cursor's rule needs a register that is unknown. search_frame() may find it. */
static inline bool cursor_is_lost(const struct cursor *cursor)
{
    return cursor->rule->kind == RULE_SEARCH ||
           (cursor->rule->needs_fp && !(cursor->state.known & register_bit(REGISTER_FP)));
}
