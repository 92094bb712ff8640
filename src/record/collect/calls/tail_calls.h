/* tail_calls: who may have made a tail call, of which the return address says nothing. */
#pragma once

#include "binary/functions/symtab.h"

struct tail_callers {
    unsigned count; /* 2 stands for more too, and for code that could not be read. */
    uint64_t addr;  /* Of the function, if there is just one. */
};

/* Among `first` and the functions that it reaches by direct jumps, those with a jump that may lead
 * to callee_addr. That is 0 for a function of another binary. */
struct tail_callers tail_callers_find(struct binary *binary, const struct symbol *first,
                                      uint64_t callee_addr);
