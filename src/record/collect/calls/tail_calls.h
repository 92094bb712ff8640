/* tail_calls: finds which function may have made a tail call, by decoding the jumps in a binary.
 * The return address cannot tell, because a tail call is a jump. */
#pragma once

#include "binary/functions/symtab.h"

struct tail_callers {
    unsigned count; /* 0, 1 or 2. It is also 2 if there are more, or the code could not be read. */
    uint64_t addr;  /* The function's address, if there is just one. */
};

/* Searches `first`, and the functions that it reaches by direct jumps, for those with a jump that
 * may lead to callee_addr. Pass 0 as callee_addr if the callee is in another binary. */
struct tail_callers tail_callers_find(struct binary *binary, const struct symbol *first,
                                      uint64_t callee_addr);
