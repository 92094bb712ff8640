/* rule: how to get from the registers at one address to those of the caller. */
#pragma once

#include "unwind/expression.h"

enum rule_kind {
    RULE_FRAME,
    RULE_SIGNAL,        /* The "caller" was interrupted, so its pc is exact. */
    RULE_ROOT,          /* Nothing called this. */
    RULE_FRAME_POINTER, /* No table covers the code; we take it to keep a frame pointer. */
    RULE_SEARCH,        /* It keeps none: the rule holds once the right sp has been found. */
};

struct saved_register {
    struct expression *expression; /* If NULL, it is stored at offset from the CFA. */
    int32_t offset;
    uint8_t reg;
    bool is_value; /* The expression gives the value, not where it is stored. */
};

/* The CFA, in DWARF's terms, is the caller's stack pointer. */
struct rule {
    struct expression *cfa_expression; /* If NULL, it is cfa_register plus cfa_offset. */
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t kind;
    bool needs_fp;
    bool loses_sp;        /* The CFA is only a lower bound. */
    bool has_expressions; /* Among saved. */
    bool follows_call;    /* For a return address: a call could have pushed it. */
    bool is_planted;      /* Or else: the kernel or libc did, and it is the start of their code. */
    uint8_t count;        /* Of saved. */
    uint64_t kept;        /* The registers that the caller shares with this frame. */
    uint64_t restored;    /* Those in saved. */
    struct saved_register saved[];
};

static inline bool rule_is_guess(const struct rule *rule)
{
    return rule->kind == RULE_FRAME_POINTER || rule->kind == RULE_SEARCH;
}

/* NULL if the table does not cover addr. */
struct rule *rule_from_table(Dwarf_CFI *table, uint64_t addr);
/* For code that has pushed nothing but, if is_fp_pushed, its caller's frame pointer. */
struct rule *rule_new_entry(enum rule_kind kind, bool is_fp_pushed);
struct rule *rule_new_sigreturn(void);
/* The frame pointer leads to its saved copy and the return address. upper_bytes is how far above
 * it the frame ends, or 0 to go by the ABI. */
struct rule *rule_new_frame_pointer(uint64_t upper_bytes);
/* Adds that a register is stored at an offset from the CFA. The rule may move. */
struct rule *rule_with_slot(struct rule *rule, int reg, int32_t offset);
void rule_free(struct rule *rule); /* Accepts NULL. */

/* Turns state into the caller's. After a failure it is of no use. */
bool rule_apply(const struct rule *rule, struct state *state);
