/* operands: finds the instructions that made the values on a JVM method's operand stack. It sees
 * through copies, casts, branches, and local variables that hold references. */
#pragma once

#include "statics/jvm/bytecode.h"

enum { MAX_SOURCES = 16 };

/* The instructions that may have made a value. If `count` is 0, they are unknown. */
struct value_sources {
    unsigned count;
    const struct jvm_instruction *all[MAX_SOURCES];
};

typedef struct operands Operands; /* It must not outlive its bytecode. */

struct operands *operands_trace(const struct bytecode *code);
void operands_free(struct operands *operands);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operands, operands_free)

/* Returns the index of the first instruction of the statement that contains `instruction`. It looks
 * back no further than the previous store to a field. */
unsigned operands_statement(const struct operands *operands,
                            const struct jvm_instruction *instruction);
/* Returns the sources of a stack slot just before `instruction` runs. `depth` is 0 for the top
 * slot. */
struct value_sources operands_at(const struct operands *operands,
                                 const struct jvm_instruction *instruction, unsigned depth);
/* Returns the sources of the instruction's first operand. That is the object of a call, the first
 * argument of a static call, or the array of an array store. */
struct value_sources operands_first(const struct operands *operands,
                                    const struct jvm_instruction *instruction);
