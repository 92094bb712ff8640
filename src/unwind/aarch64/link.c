/* Tries each direct call of the leaf function, in every module of the process, as the return
 * address. For the true caller, the stack holds a frame of the right size, which ends in the return
 * address of a call that can lead to that caller. */
#include "unwind/link.h"

#include "channel/wait_marker.h"
#include "decode/aarch64/word.h"
#include "unwind/aarch64/callers.h"
#include "unwind/fit.h"
#include "unwind/search.h"

enum { REGISTER_LINK = 30, MAX_CALLEES = 32 };

struct recovery {
    struct cursor leaf;
    struct callee
        callees[MAX_CALLEES]; /* The leaf, and the functions that reach it by tail calls. */
    size_t callee_count;

    enum fit best;
    uint64_t return_addr;
    const struct symbol *caller; /* NULL if several fit equally well. */
    bool has_several_calls;
};

/* Whether the frame pointer that the callee saved points at this frame's own frame record. It is
 * true if that cannot be checked. */
static bool is_chained(const struct cursor *cursor)
{
    const struct symbol *function = rules_function_at(cursor->code.rules, cursor->code.addr);
    uint64_t fp = 0;
    if (!function || !rules_outline(cursor->code.rules, function)->sets_fp ||
        cursor->rule->kind != RULE_FRAME || !state_get(&cursor->state, REGISTER_FP, &fp))
        return true;
    struct state outer = cursor->state;
    return !rule_apply(cursor->rule, &outer) || outer.value[REGISTER_FP] == fp;
}

static enum fit rate(const struct cursor *leaf)
{
    struct cursor caller = *leaf;
    if (!cursor_step(&caller) || (cursor_is_lost(&caller) && !search_frame(&caller)))
        return FIT_NO;
    struct cursor outer = caller;
    if (!cursor_step(&outer) || !is_chained(&outer))
        return FIT_NO;
    enum fit fit = fit_of_call(&outer, &caller);
    /* If the caller's size was guessed, demand a confirmed call. Some size always reaches an
     * indirect call, if only the call of main. */
    enum fit least = caller.has_guessed ? FIT_YES : FIT_POSSIBLE;
    return fit >= least && search_confirms(leaf) ? fit : FIT_NO;
}

static void try_call(struct recovery *recovery, const struct symbol *caller, uint64_t return_addr)
{
    state_set(&recovery->leaf.state, REGISTER_LINK, return_addr);
    enum fit fit = rate(&recovery->leaf);
    if (fit < recovery->best)
        return;
    recovery->has_several_calls = fit == recovery->best;
    recovery->caller = fit > recovery->best || caller == recovery->caller ? caller : NULL;
    recovery->return_addr = return_addr;
    recovery->best = fit;
}

static void add_callee(struct recovery *recovery, struct callee callee)
{
    for (size_t i = 0; i < recovery->callee_count; i++)
        if (recovery->callees[i].function == callee.function)
            return;
    if (callee.function && recovery->callee_count < MAX_CALLEES)
        recovery->callees[recovery->callee_count++] = callee;
}

static void try_module(struct recovery *recovery, struct unwind_module module, struct callee callee)
{
    const GArray *branches = callers_in(module.rules, callee);
    for (guint i = 0; i < branches->len; i++) {
        struct direct_branch branch = g_array_index(branches, struct direct_branch, i);
        const struct symbol *function = rules_function_at(module.rules, branch.addr);
        if (branch.is_call)
            try_call(recovery, function, module.bias + branch.addr + WORD_BYTES);
        else
            add_callee(recovery, (struct callee){ module.rules, function });
    }
}

static bool recover_from_marker(struct state *state)
{
    const struct unwind_target *target = state->target;
    uint64_t sp = state->value[REGISTER_SP], marker = 0, return_addr = 0;
    if (!target->read_word(target->context, sp, &marker) || marker != WAIT_MARKER ||
        !target->read_word(target->context, sp + sizeof marker, &return_addr))
        return false;
    state_set(state, REGISTER_LINK, return_addr);
    return true;
}

uint64_t link_recover(struct cursor *cursor)
{
    if (cursor->state.known & register_bit(REGISTER_LINK) || recover_from_marker(&cursor->state))
        return 0;
    struct recovery recovery = { .leaf = *cursor };
    if (!cursor_locate(&recovery.leaf) || !(recovery.leaf.rule->kept & register_bit(REGISTER_LINK)))
        return 0;
    struct unwind_code code = recovery.leaf.code;
    add_callee(&recovery, (struct callee){ code.rules, rules_function_at(code.rules, code.addr) });

    const struct unwind_target *target = cursor->state.target;
    struct unwind_module module;
    for (size_t next = 0; next < recovery.callee_count; next++)
        for (size_t i = 0; target->find_module(target->context, i, &module); i++)
            if (module.rules)
                try_module(&recovery, module, recovery.callees[next]);
    if (recovery.best == FIT_NO || !recovery.caller)
        return 0;
    state_set(&cursor->state, REGISTER_LINK, recovery.return_addr);
    cursor->has_guessed = true;
    return recovery.has_several_calls ? recovery.caller->addr : 0;
}
