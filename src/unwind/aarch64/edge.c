/* Before version 15, LLVM wrote unwind tables that are right only in a function's body. Prologues
 * and epilogues have no branches, so we simulate them: backward to see what a prologue has stored,
 * and forward to see what an epilogue will load. */
#include "unwind/edge.h"

#include "decode/aarch64/stack_use.h"
#include "decode/aarch64/word.h"
#include "unwind/abi.h"

enum { MAX_EDGE_BYTES = 24 * WORD_BYTES };

struct step {
    struct prologue_instruction flow;
    struct stack_use use;
};

static bool read_step(struct binary *binary, uint64_t addr, struct step *step)
{
    if (!outline_instruction_at(binary, addr, &step->flow))
        return false;
    step->use = stack_use_of(word_at(binary_bytes_at(binary, addr, &(size_t){ 0 })));
    return !step->use.is_unknown;
}

static bool branches(const struct step *step)
{
    enum prologue_effect effect = step->flow.effect;
    return effect == PROLOGUE_CALL || effect == PROLOGUE_JUMP || effect == PROLOGUE_RETURN;
}

/* The layout of a frame. `stored` has a bit for each register on the stack, and `offsets` gives
 * their distances from the stack pointer. */
struct frame {
    int32_t size_bytes;
    uint64_t stored;
    int32_t offsets[REGISTER_COUNT];
};

static void note_slots(struct frame *frame, const struct stack_use *use, int32_t base)
{
    for (int i = 0; i < use->count; i++) {
        frame->stored |= register_bit(use->registers[i]);
        frame->offsets[use->registers[i]] = base + use->offset + i * (int32_t)sizeof(uint64_t);
    }
}

static struct rule *rule_of(const struct frame *frame)
{
    struct rule *rule = rule_new_entry(RULE_FRAME, false);
    rule->cfa_offset = frame->size_bytes;
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        if (frame->stored & rule->kept & register_bit(reg))
            rule = rule_with_slot(rule, reg, frame->offsets[reg] - frame->size_bytes);
    return rule;
}

static bool follows_pop(struct binary *binary, uint64_t addr)
{
    struct step step;
    for (uint64_t at = addr - WORD_BYTES;
         addr - at < MAX_EDGE_BYTES && read_step(binary, at, &step) && !branches(&step);
         at -= WORD_BYTES)
        if (step.use.move_bytes > 0)
            return true;
    return false;
}

/* Whether `step`, at `addr`, is a return or a tail call. */
static bool leaves(struct binary *binary, uint64_t addr, const struct step *step)
{
    if (step->flow.effect != PROLOGUE_JUMP)
        return step->flow.effect == PROLOGUE_RETURN;
    if (step->flow.value == 0)
        return follows_pop(binary, addr);
    const struct symbol *callee = outline_function_at(binary, step->flow.value);
    return callee && callee->addr == step->flow.value && callee->name &&
           callee != outline_function_at(binary, addr);
}

static struct rule *read_epilogue(struct binary *binary, uint64_t addr)
{
    struct frame frame = { 0 };
    struct step step;
    for (uint64_t at = addr; at - addr < MAX_EDGE_BYTES && read_step(binary, at, &step);
         at += WORD_BYTES) {
        if (branches(&step))
            return leaves(binary, at, &step) ? rule_of(&frame) : NULL;
        if (step.use.move_bytes < 0 || (step.use.count && !step.use.is_load))
            /* This is no epilogue: a slot that is loaded later may not be stored yet. */
            return NULL;
        note_slots(&frame, &step.use, frame.size_bytes);
        frame.size_bytes += step.use.move_bytes;
    }
    return NULL;
}

/* Reads backward from `addr` to the function's start. With `may_be_late` it may also stop at a
 * branch, because a shrink-wrapped prologue comes after an early return. */
static struct rule *read_prologue(struct binary *binary, uint64_t addr, bool may_be_late)
{
    const struct symbol *function = outline_function_at(binary, addr);
    struct frame frame = { 0 };
    struct step step;
    for (uint64_t at = addr; function && addr - at < MAX_EDGE_BYTES; at -= WORD_BYTES) {
        if (at == function->addr)
            return rule_of(&frame);
        if (!read_step(binary, at - WORD_BYTES, &step) || step.use.move_bytes > 0)
            return NULL;
        if (branches(&step))
            return may_be_late ? rule_of(&frame) : NULL;
        frame.size_bytes -= step.use.move_bytes;
        if (!step.use.is_load)
            note_slots(&frame, &step.use, frame.size_bytes);
    }
    return NULL;
}

struct rule *edge_rule(struct binary *binary, uint64_t addr, const struct rule *table_rule)
{
    if (table_rule && table_rule->kind != RULE_FRAME)
        return NULL;
    bool claims_no_frame =
        table_rule && table_rule->cfa_register == REGISTER_SP && table_rule->cfa_offset == 0;
    struct rule *rule = read_epilogue(binary, addr);
    return rule || (table_rule && !claims_no_frame) ? rule
                                                    : read_prologue(binary, addr, claims_no_frame);
}
