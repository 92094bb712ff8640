#include "unwind/expression.h"

#include <dwarf.h>

enum { MAX_DEPTH = 16 };

struct machine {
    uint64_t stack[MAX_DEPTH];
    size_t depth;
};

struct expression *expression_new(const Dwarf_Op *ops, size_t count)
{
    struct expression *expression = g_malloc(sizeof *expression + count * sizeof *ops);
    expression->count = count;
    memcpy(expression->ops, ops, count * sizeof *ops);
    return expression;
}

static bool push(struct machine *machine, uint64_t value)
{
    if (machine->depth == MAX_DEPTH)
        return false;
    machine->stack[machine->depth++] = value;
    return true;
}

static bool pop(struct machine *machine, uint64_t *value)
{
    if (machine->depth == 0)
        return false;
    *value = machine->stack[--machine->depth];
    return true;
}

static bool run_binary(struct machine *machine, uint8_t atom, uint64_t a, uint64_t b)
{
    switch (atom) {
    case DW_OP_plus:
        return push(machine, a + b);
    case DW_OP_minus:
        return push(machine, a - b);
    case DW_OP_mul:
        return push(machine, a * b);
    case DW_OP_and:
        return push(machine, a & b);
    case DW_OP_or:
        return push(machine, a | b);
    case DW_OP_shl:
        return push(machine, b < 64 ? a << b : 0);
    case DW_OP_shr:
        return push(machine, b < 64 ? a >> b : 0);
    case DW_OP_ge:
        return push(machine, (int64_t)a >= (int64_t)b);
    case DW_OP_lt:
        return push(machine, (int64_t)a < (int64_t)b);
    case DW_OP_swap:
        return push(machine, b) && push(machine, a);
    default:
        return false;
    }
}

static bool run(struct machine *machine, const Dwarf_Op *op, const struct state *state,
                uint64_t cfa)
{
    uint64_t a = 0;
    uint64_t b = 0;
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(machine, op->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push(machine, op->number);
    case DW_OP_call_frame_cfa:
        return push(machine, cfa);
    case DW_OP_breg0 ... DW_OP_breg31:
        return state_get(state, op->atom - DW_OP_breg0, &a) && push(machine, a + op->number);
    case DW_OP_bregx:
        return state_get(state, op->number, &a) && push(machine, a + op->number2);
    case DW_OP_regx:
        return state_get(state, op->number, &a) && push(machine, a);
    case DW_OP_deref:
        return pop(machine, &a) && state_read(state, a, &b) && push(machine, b);
    case DW_OP_plus_uconst:
        return pop(machine, &a) && push(machine, a + op->number);
    case DW_OP_dup:
        return pop(machine, &a) && push(machine, a) && push(machine, a);
    case DW_OP_drop:
        return pop(machine, &a);
    case DW_OP_stack_value:
    case DW_OP_nop:
        return true;
    default:
        return pop(machine, &b) && pop(machine, &a) && run_binary(machine, op->atom, a, b);
    }
}

bool expression_evaluate(const struct expression *expression, const struct state *state,
                         uint64_t cfa, uint64_t *result)
{
    struct machine machine = { .depth = 0 };
    for (size_t i = 0; i < expression->count; i++)
        if (!run(&machine, &expression->ops[i], state, cfa))
            return false;
    return pop(&machine, result);
}
