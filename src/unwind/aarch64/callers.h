/* callers: finds the direct calls and jumps in one binary that lead to a given function, or to a
 * PLT stub for it. */
#pragma once

#include "unwind/rules.h"

/* A function, with the rules of the binary that defines it. */
struct callee {
    struct unwind_rules *rules;
    const struct symbol *function;
};

struct direct_branch {
    uint64_t addr;
    bool is_call; /* If false, it is a tail call. */
};

/* Returns an array of the struct direct_branch to `callee` from the binary of `rules`. The array
 * lives as long as `rules`. */
const GArray *callers_in(struct unwind_rules *rules, struct callee callee);
