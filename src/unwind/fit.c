#include "unwind/fit.h"

enum { MAX_JUMPS = 64 }; /* After following this many tail calls, answer FIT_POSSIBLE. */

struct goal {
    struct unwind_rules *rules;
    const struct symbol *function;
    const struct symbol *seen[MAX_JUMPS];
    size_t seen_count;
};

static enum fit leads_to(struct unwind_rules *rules, uint64_t addr, struct goal *goal);

static enum fit stub_leads_to(const struct symbol *stub, struct goal *goal)
{
    if (!stub->name)
        return FIT_POSSIBLE;
    g_autofree char *callee = g_strndup(stub->name, strcspn(stub->name, "@"));
    uint64_t addr = binary_export(rules_binary(goal->rules), callee);
    const struct symbol *function = addr ? rules_function_at(goal->rules, addr) : NULL;
    /* We cannot follow a call into a third module, or know what an ifunc resolver has chosen. */
    if (!function || !function->name || g_str_has_suffix(function->name, ".resolver"))
        return FIT_POSSIBLE;
    return leads_to(goal->rules, addr, goal);
}

/* Rates whether a call to `addr` reaches the goal's function, following tail calls. */
static enum fit leads_to(struct unwind_rules *rules, uint64_t addr, struct goal *goal)
{
    if (rules_function_at(rules, addr) == goal->function)
        return FIT_YES;
    const struct symbol *symbol = symtab_at(symtab_of(rules_binary(rules)), addr);
    if (!symbol || goal->seen_count == MAX_JUMPS)
        return FIT_POSSIBLE;
    for (size_t i = 0; i < goal->seen_count; i++)
        if (goal->seen[i] == symbol)
            return FIT_NO;
    goal->seen[goal->seen_count++] = symbol;
    if (symbol->is_plt)
        return stub_leads_to(symbol, goal);

    const struct outline *outline = rules_outline(rules, symbol);
    enum fit best = outline->jumps_indirectly ? FIT_POSSIBLE : FIT_NO;
    for (guint i = 0; i < outline->exits->len && best != FIT_YES; i++) {
        enum fit fit = leads_to(rules, g_array_index(outline->exits, uint64_t, i), goal);
        best = MAX(best, fit);
    }
    return best;
}

enum fit fit_of_call(const struct cursor *caller, const struct cursor *callee)
{
    struct goal goal = { .rules = callee->code.rules,
                         .function = rules_function_at(callee->code.rules, callee->code.addr) };
    uint64_t target = 0;
    if (!goal.function || !caller->code.rules || caller->state.is_exact ||
        !outline_call_before(rules_binary(caller->code.rules), caller->code.addr + 1, &target) ||
        target == 0)
        return FIT_POSSIBLE;
    return leads_to(caller->code.rules, target, &goal);
}
