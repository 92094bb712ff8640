/* cursor: one frame of a walk up the stack. A copy can walk on by itself. */
#pragma once

#include "unwind/abi.h"
#include "unwind/rules.h"

struct cursor {
    struct state state;
    struct unwind_code code;
    const struct rule *rule;
    bool has_guessed;  /* Some step so far rested on more than unwind tables. */
    int switches_left; /* To a stack at lower addresses. Without a limit, garbage could loop. */
};

/* Finds the code and rule for the state's pc. False if that is no code, or cannot be a frame. */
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
    /* Tables may lead through trampolines that we do not know, but a guess may not. */
    bool is_doubtful = cursor->has_guessed || rule_is_guess(rule);
    return rule->follows_call || rule->is_planted || rule->kind == RULE_SIGNAL || !is_doubtful;
}

/* Moves the state to the caller's, which is then still to be located. */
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

static inline bool cursor_step(struct cursor *cursor)
{
    return cursor_leave(cursor) && cursor_locate(cursor);
}

/* Whether the rule can be applied only once search_frame has found the frame. */
static inline bool cursor_is_lost(const struct cursor *cursor)
{
    return cursor->rule->kind == RULE_SEARCH ||
           (cursor->rule->needs_fp && !(cursor->state.known & register_bit(REGISTER_FP)));
}
