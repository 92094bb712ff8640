/* operands: which instructions made the values on a JVM method's stack. It sees through copies,
 * casts, branches and local variables that hold references, in one pass over the code. */
#pragma once

#include "statics/jvm/bytecode.h"

enum { MAX_SOURCES = 16 };

/* Any of these may have made a value. None means that it cannot be told. */
struct sources {
    unsigned count;
    const struct instruction *all[MAX_SOURCES];
};

typedef struct operands Operands; /* It lives no longer than its code. */

struct operands *operands_trace(const struct bytecode *code);
void operands_free(struct operands *operands);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operands, operands_free)

/* The number of the instruction that begins the statement which an instruction is part of. It looks
 * back no further than the last store to a field. */
unsigned operands_statement(const struct operands *operands, const struct instruction *instruction);
/* Of the slot that lies this deep before the instruction runs. The top one is 0. */
struct sources operands_at(const struct operands *operands, const struct instruction *instruction,
                           unsigned depth);
/* Of the first slot that it pops: a call's object, or else its first argument; a store's array. */
struct sources operands_first(const struct operands *operands,
                              const struct instruction *instruction);
