/* callers: the instructions of one binary that lead straight to a function, or to a stub for it. */
#pragma once

#include "unwind/rules.h"

struct callee {
    struct unwind_rules *rules;
    const struct symbol *function;
};

struct direct_branch {
    uint64_t addr;
    bool is_call; /* Or else a tail call. */
};

/* Of struct direct_branch. It lives as long as the rules. */
const GArray *callers_in(struct unwind_rules *rules, struct callee callee);
