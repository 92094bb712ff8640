#include "unwind/rule.h"

#include "unwind/abi.h"

#include <dwarf.h>

enum { WORD_BYTES = sizeof(uint64_t), RED_ZONE_BYTES = 128 };

static struct rule *rule_new(enum rule_kind kind, int cfa_register, int cfa_offset)
{
    struct rule *rule = g_new0(struct rule, 1);
    rule->kind = kind;
    rule->cfa_register = cfa_register;
    rule->cfa_offset = cfa_offset;
    rule->needs_fp = cfa_register == REGISTER_FP;
    rule->kept = abi.callee_saved | (abi.call_bytes == 0 ? register_bit(abi.return_column) : 0);
    return rule;
}

static struct rule *with_saved(struct rule *rule, struct saved_register saved)
{
    rule = g_realloc(rule, sizeof *rule + (rule->count + 1) * sizeof saved);
    rule->saved[rule->count++] = saved;
    rule->kept &= ~register_bit(saved.reg);
    rule->restored |= register_bit(saved.reg);
    rule->has_expressions |= saved.expression != NULL;
    return rule;
}

struct rule *rule_with_slot(struct rule *rule, int reg, int32_t offset)
{
    return with_saved(rule, (struct saved_register){ .reg = reg, .offset = offset });
}

void rule_free(struct rule *rule)
{
    if (!rule)
        return;
    for (int i = 0; i < rule->count; i++)
        g_free(rule->saved[i].expression);
    g_free(rule->cfa_expression);
    g_free(rule);
}

struct rule *rule_new_entry(enum rule_kind kind, bool is_fp_pushed)
{
    int size_bytes = abi.call_bytes + (is_fp_pushed ? WORD_BYTES : 0);
    struct rule *rule = rule_new(kind, REGISTER_SP, size_bytes);
    if (is_fp_pushed)
        rule = rule_with_slot(rule, REGISTER_FP, -size_bytes);
    return abi.call_bytes ? rule_with_slot(rule, abi.return_column, -abi.call_bytes) : rule;
}

struct rule *rule_new_sigreturn(void)
{
    struct rule *rule = rule_new(RULE_SIGNAL, REGISTER_SP, 0);
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        rule = rule_with_slot(rule, reg, abi_signal_slot(reg));
    return rule;
}

struct rule *rule_new_frame_pointer(uint64_t upper_bytes)
{
    int32_t size_bytes = upper_bytes ? (int32_t)upper_bytes : 2 * WORD_BYTES;
    struct rule *rule = rule_new(RULE_FRAME_POINTER, REGISTER_FP, size_bytes);
    rule->loses_sp = !upper_bytes && !abi.is_frame_record_on_top;
    rule->kept = 0;
    return rule_with_slot(rule_with_slot(rule, REGISTER_FP, -size_bytes), abi.return_column,
                          WORD_BYTES - size_bytes);
}

static bool is_small(Dwarf_Word offset)
{
    return (int64_t)offset == (int32_t)offset;
}

static struct rule *with_register(struct rule *rule, Dwarf_Frame *frame, int reg)
{
    Dwarf_Op op_buffer[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, reg, op_buffer, &ops, &count) != 0) {
        rule->kept &= ~register_bit(reg);
        return rule;
    }
    /* Only an undefined return address matters, and marks the root. For other registers we go by
     * the ABI, because libdw reports rbx as undefined unless a rule names it. */
    if (count == 0 && ops && reg == abi.return_column)
        rule->kind = RULE_ROOT;
    if (count == 0)
        return rule;
    if (count == 1 && ops[0].atom == DW_OP_call_frame_cfa)
        return rule_with_slot(rule, reg, 0);
    uint8_t last = ops[count - 1].atom;
    if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa) {
        if (last == DW_OP_plus_uconst && is_small(ops[1].number))
            return rule_with_slot(rule, reg, (int32_t)ops[1].number);
        if (last == DW_OP_stack_value && reg == REGISTER_SP)
            return rule;
    }
    return with_saved(rule, (struct saved_register){ .expression = expression_new(ops, count),
                                                     .reg = reg,
                                                     .is_value = last == DW_OP_stack_value ||
                                                                 last == DW_OP_regx });
}

/* Extends a frame to include its return address. The tables for glibc's lazy binding on AArch64
 * wrongly end the frame below it. */
static void include_return_slot(struct rule *rule)
{
    if (rule->kind != RULE_FRAME || rule->cfa_register != REGISTER_SP || rule->has_expressions)
        return;
    int32_t missed_bytes = 0;
    for (int i = 0; i < rule->count; i++)
        if (rule->saved[i].reg == abi.return_column && rule->saved[i].offset == WORD_BYTES)
            missed_bytes = 2 * WORD_BYTES;
    rule->cfa_offset += missed_bytes;
    for (int i = 0; i < rule->count; i++)
        rule->saved[i].offset -= missed_bytes;
}

struct rule *rule_from_table(Dwarf_CFI *table, uint64_t addr)
{
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    bool is_signal = false;
    if (dwarf_cfi_addrframe(table, addr, &frame) != 0 ||
        dwarf_frame_info(frame, NULL, NULL, &is_signal) != abi.return_column ||
        dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return NULL;

    struct rule *rule = rule_new(is_signal ? RULE_SIGNAL : RULE_FRAME, REGISTER_PC, 0);
    if (count == 1 && ops->atom == DW_OP_bregx && ops->number < REGISTER_COUNT &&
        is_small(ops->number2)) {
        rule->cfa_register = ops->number;
        rule->cfa_offset = (int32_t)ops->number2;
    } else {
        rule->cfa_expression = expression_new(ops, count);
    }
    rule->needs_fp = rule->cfa_register == REGISTER_FP || ops->atom == DW_OP_breg0 + REGISTER_FP;
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        rule = with_register(rule, frame, reg);
    include_return_slot(rule);
    return rule;
}

/* Finds the CFA when sp is unknown, as it is after a frame-pointer step on AArch64. The frame
 * pointer points at the slot where this frame saved its caller's, and the rule gives that slot's
 * offset. */
static bool find_cfa_without_sp(const struct rule *rule, const struct state *state, uint64_t *cfa)
{
    for (int i = 0; i < rule->count; i++) {
        const struct saved_register *saved = &rule->saved[i];
        if (saved->reg == REGISTER_FP && !saved->expression && state_get(state, REGISTER_FP, cfa)) {
            *cfa -= saved->offset;
            return true;
        }
    }
    return false;
}

static bool find_cfa(const struct rule *rule, const struct state *state, uint64_t *cfa)
{
    if (rule->cfa_expression)
        return expression_evaluate(rule->cfa_expression, state, 0, cfa);
    if (!state_get(state, rule->cfa_register, cfa))
        return rule->cfa_register == REGISTER_SP && rule->kind == RULE_FRAME &&
               find_cfa_without_sp(rule, state, cfa);
    *cfa += rule->cfa_offset;
    return true;
}

/* Whether the epilogue has already restored the register from `slot`. The table still names such
 * slots, but a sample has no copy of memory below the stack pointer. In a realigned frame, GCC even
 * goes on locating them from the frame pointer after it has restored that. */
static bool is_popped(const struct saved_register *saved, const struct state *state, uint64_t slot,
                      uint64_t cfa)
{
    uint64_t sp = state->value[REGISTER_SP];
    if (!state->is_exact || saved->is_value || !(abi.callee_saved & register_bit(saved->reg)))
        return false;
    return saved->expression ? slot < sp || slot >= cfa : sp - slot - 1 < RED_ZONE_BYTES;
}

static void restore_registers(const struct rule *rule, struct state *state, uint64_t cfa)
{
    uint64_t values[REGISTER_COUNT];
    uint64_t kept = rule->kept;
    uint64_t restored = 0;
    uint64_t in_memory = 0;
    for (int i = 0; i < rule->count; i++) {
        const struct saved_register *saved = &rule->saved[i];
        uint64_t bit = register_bit(saved->reg);
        uint64_t *value = &values[saved->reg];
        *value = cfa + saved->offset;
        if (saved->expression && !expression_evaluate(saved->expression, state, cfa, value))
            continue;
        if (rule->kind == RULE_FRAME && is_popped(saved, state, *value, cfa)) {
            kept |= bit;
            continue;
        }
        restored |= bit;
        in_memory |= saved->is_value ? 0 : bit;
    }
    for (uint64_t left = restored; left; left &= left - 1)
        state->value[__builtin_ctzll(left)] = values[__builtin_ctzll(left)];
    state->known = (state->known & kept) | restored;
    state->in_memory = (state->in_memory & kept) | in_memory;
}

/* A faster restore_registers() for the common case: a caller's frame without expressions. */
static void restore_from_slots(const struct rule *rule, struct state *state, uint64_t cfa)
{
    for (int i = 0; i < rule->count; i++)
        state->value[rule->saved[i].reg] = cfa + rule->saved[i].offset;
    state->known = (state->known & rule->kept) | rule->restored;
    state->in_memory |= rule->restored;
}

bool rule_apply(const struct rule *rule, struct state *state)
{
    uint64_t sp = 0;
    uint64_t pc = 0;
    if (!find_cfa(rule, state, &sp))
        return false;
    if (state->is_exact || rule->has_expressions)
        restore_registers(rule, state, sp);
    else
        restore_from_slots(rule, state, sp);
    if (state->known & register_bit(REGISTER_SP) && !state_get(state, REGISTER_SP, &sp))
        return false;
    bool has_pc = state->known & register_bit(REGISTER_PC);
    if (!state_get(state, has_pc ? REGISTER_PC : abi.return_column, &pc))
        return false;

    state->is_exact = rule->kind == RULE_SIGNAL;
    if (!state->is_exact)
        state->known &= ~register_bit(abi.return_column); /* The call has overwritten it. */
    state_set(state, REGISTER_PC, abi_strip(pc));
    state_set(state, REGISTER_SP, sp);
    if (rule->loses_sp)
        state->known &= ~register_bit(REGISTER_SP);
    return true;
}
