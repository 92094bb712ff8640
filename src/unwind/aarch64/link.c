/* We try every call of the leaf that the process's code has. The true caller's frame begins at the
 * stack pointer, so it has the right size, and ends in the return address of a call that fits it.
 */
#include "unwind/link.h"

#include "decode/aarch64/word.h"
#include "unwind/aarch64/callers.h"
#include "unwind/fit.h"
#include "unwind/search.h"

enum { REGISTER_LINK = 30, MAX_WAYS = 32 };

struct inquiry {
    struct cursor leaf;
    struct callee ways[MAX_WAYS]; /* The leaf, and the functions that end by jumping to it. */
    size_t way_count;

    enum fit best;
    uint64_t return_addr;
    const struct symbol *caller; /* NULL if several fit equally well. */
    bool has_several_calls;
};

/* Whether the frame pointer that its callee has saved points at this frame's own record. */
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
    /* A frame of any size reaches up to some indirect call, if only to that of main. */
    enum fit least = caller.has_guessed ? FIT_YES : FIT_POSSIBLE;
    return fit >= least && search_confirms(leaf) ? fit : FIT_NO;
}

static void try_call(struct inquiry *inquiry, const struct symbol *caller, uint64_t return_addr)
{
    state_set(&inquiry->leaf.state, REGISTER_LINK, return_addr);
    enum fit fit = rate(&inquiry->leaf);
    if (fit < inquiry->best)
        return;
    inquiry->has_several_calls = fit == inquiry->best;
    inquiry->caller = fit > inquiry->best || caller == inquiry->caller ? caller : NULL;
    inquiry->return_addr = return_addr;
    inquiry->best = fit;
}

static void add_way(struct inquiry *inquiry, struct callee way)
{
    for (size_t i = 0; i < inquiry->way_count; i++)
        if (inquiry->ways[i].function == way.function)
            return;
    if (way.function && inquiry->way_count < MAX_WAYS)
        inquiry->ways[inquiry->way_count++] = way;
}

static void try_module(struct inquiry *inquiry, struct unwind_module module, struct callee way)
{
    const GArray *branches = callers_in(module.rules, way);
    for (guint i = 0; i < branches->len; i++) {
        struct direct_branch branch = g_array_index(branches, struct direct_branch, i);
        const struct symbol *function = rules_function_at(module.rules, branch.addr);
        if (branch.is_call)
            try_call(inquiry, function, module.bias + branch.addr + WORD_BYTES);
        else
            add_way(inquiry, (struct callee){ module.rules, function });
    }
}

uint64_t link_recover(struct cursor *cursor)
{
    if (cursor->state.known & register_bit(REGISTER_LINK))
        return 0;
    struct inquiry inquiry = { .leaf = *cursor };
    if (!cursor_locate(&inquiry.leaf) || !(inquiry.leaf.rule->kept & register_bit(REGISTER_LINK)))
        return 0;
    struct unwind_code code = inquiry.leaf.code;
    add_way(&inquiry, (struct callee){ code.rules, rules_function_at(code.rules, code.addr) });

    const struct unwind_target *target = cursor->state.target;
    struct unwind_module module;
    for (size_t way = 0; way < inquiry.way_count; way++)
        for (size_t i = 0; target->find_module(target->context, i, &module); i++)
            if (module.rules)
                try_module(&inquiry, module, inquiry.ways[way]);
    if (inquiry.best == FIT_NO || !inquiry.caller)
        return 0;
    state_set(&cursor->state, REGISTER_LINK, inquiry.return_addr);
    cursor->has_guessed = true;
    return inquiry.has_several_calls ? inquiry.caller->addr : 0;
}
