/* rule: how to compute the caller's registers from those at one address. A rule is one row of a
 * DWARF unwind table, or a substitute that we have derived from the code. */
#pragma once

#include "unwind/expression.h"

enum rule_kind {
    /* An ordinary frame, whose layout is known. */
    RULE_FRAME,
    RULE_SIGNAL,        /* A signal frame. The "caller" was interrupted, so its pc is exact. */
    RULE_ROOT,          /* The outermost frame of a thread or coroutine. */
    RULE_FRAME_POINTER, /* No table covers the code, so we assume that it keeps a frame pointer. */
    /* It has no frame pointer either. The rule holds once search_frame() has set sp. */
    RULE_SEARCH,
};

struct saved_register {
    struct expression *expression; /* If NULL, the register is stored at `offset` from the CFA. */
    int32_t offset;
    uint8_t reg;
    bool is_value; /* The expression gives the value itself, and not its address. */
};

/* The CFA, DWARF's canonical frame address, is the caller's stack pointer. */
struct rule {
    struct expression *cfa_expression; /* If NULL, the CFA is `cfa_register` plus `cfa_offset`. */
    int32_t cfa_offset;
    uint8_t cfa_register;
    uint8_t kind;
    bool needs_fp;        /* The CFA is computed from the frame pointer. */
    bool loses_sp;        /* The CFA is only a lower bound on the caller's stack pointer. */
    bool has_expressions; /* Some entry of `saved` has an expression. */
    /* The rule is for a return address, and a call instruction precedes that. */
    bool follows_call;
    /* The rule is for a return address that the kernel or libc put on the stack without a call. It
     * points to the start of their code: the sigreturn code, or the root of a coroutine. */
    bool is_planted;
    uint8_t count;     /* The length of `saved`. */
    uint64_t kept;     /* A bit for each register that has the same value in the caller. */
    uint64_t restored; /* A bit for each register in `saved`. */
    struct saved_register saved[];
};

static inline bool rule_is_guess(const struct rule *rule)
{
    return rule->kind == RULE_FRAME_POINTER || rule->kind == RULE_SEARCH;
}

/* Returns the rule that `table` has for `addr`, or NULL if it has none. The caller frees it with
 * rule_free(), as it does the results of the rule_new functions. */
struct rule *rule_from_table(Dwarf_CFI *table, uint64_t addr);
/* Returns the rule for a function's entry, where nothing has been pushed yet except, if
 * `is_fp_pushed`, the caller's frame pointer. */
struct rule *rule_new_entry(enum rule_kind kind, bool is_fp_pushed);
/* Returns the rule for the sigreturn code, which finds every register in the signal frame. */
struct rule *rule_new_sigreturn(void);
/* Returns the rule for a frame whose frame pointer points to the saved frame pointer and return
 * address. `upper_bytes` is how far above the frame pointer the frame ends, or 0 if that is
 * unknown. */
struct rule *rule_new_frame_pointer(uint64_t upper_bytes);
/* Records that `reg` is stored at `offset` from the CFA. It reallocates `rule`, so use the
 * result. */
struct rule *rule_with_slot(struct rule *rule, int reg, int32_t offset);
void rule_free(struct rule *rule); /* Accepts NULL. */

/* Changes `state` to that of the caller. Returns false if something that the rule needs is unknown,
 * and `state` is then invalid. */
bool rule_apply(const struct rule *rule, struct state *state);
