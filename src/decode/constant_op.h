/* constant_op: classifies the few kinds of instruction that matter for following small constants
 * through a function, and for deciding the branches that test them for equality. */
#pragma once

#include "decode/step.h"

/* An operand is a register's number, PLACE_MEMORY for the step's memory operand, or one of
 * these. */
enum { CONSTANT_OP_IMMEDIATE = PLACE_NONE + 1, CONSTANT_OP_NO_OPERAND = PLACE_NONE };

enum constant_op_kind {
    CONSTANT_OP_OTHER,
    CONSTANT_OP_COPY,    /* left = right */
    CONSTANT_OP_COMPARE, /* The zero flag becomes left == right. */
    CONSTANT_OP_TEST,    /* The zero flag becomes (left & right) == 0. */
    CONSTANT_OP_SET,     /* left = 1 if the zero flag equals `if_zero`, and otherwise 0. */
    CONSTANT_OP_BRANCH,  /* Taken if the zero flag equals `if_zero`. */
};

struct constant_op {
    uint8_t kind, left, right;
    bool if_zero, changes_flags;
    uint32_t mask; /* The bits of `left` that take part, up to 32. */
    uint32_t immediate;
    uint32_t clobbered; /* A bit for each register that the instruction may write. */
};

/* Classifies `step`. Any instruction that is not listed above has the kind CONSTANT_OP_OTHER, and
 * only its `clobbered` and `changes_flags` are meaningful. */
struct constant_op constant_op_decode(const struct step *step);
