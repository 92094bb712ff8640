/* This is conditional constant propagation. Before each instruction we keep the constants that the
 * registers, some stack slots and the zero flag hold on every path so far. A branch whose outcome
 * is known has only one successor. Anything that we do not understand becomes unknown, which can
 * only make more code reachable. */
#include "statics/native/reachability.h"

#include "decode/constant_op.h"

/* A cell is a register, the zero flag, or a stack slot. */
enum { ZERO_FLAG = PLACE_MEMORY - 1, FIRST_SLOT = PLACE_MEMORY, CELLS = 64, NO_CELL = CELLS };

struct constants {
    uint64_t known; /* A bit for each cell. */
    uint32_t values[CELLS];
};

struct propagation {
    struct cfg *cfg;
    struct supposition *supposition;
    struct interner slots;   /* Those that are cells, numbered from FIRST_SLOT. */
    struct interner escaped; /* Slots whose address is taken, so that a callee may change them. */
    struct constants *before;
    bool *is_reachable;
    GArray *pending; /* Instructions whose constants have changed. */
};

static struct known_value get(const struct constants *constants, unsigned cell)
{
    bool is_known = cell < CELLS && constants->known >> cell & 1;
    return (struct known_value){ is_known, is_known ? constants->values[cell] : 0 };
}

static void set(struct constants *constants, unsigned cell, struct known_value value)
{
    if (cell >= CELLS)
        return;
    constants->known &= ~((uint64_t)1 << cell);
    constants->known |= (uint64_t)value.is_known << cell;
    constants->values[cell] = value.value;
}

static uint64_t slot_key(const struct access *memory)
{
    return interner_pair(memory->registers, memory->displacement);
}

/* There are few cells, so a slot gets one only when a constant is stored in it. */
static unsigned cell_of(struct propagation *run, uint32_t index, uint8_t operand, bool may_add)
{
    if (operand != PLACE_MEMORY)
        return operand < PLACE_MEMORY ? operand : NO_CELL;
    const struct access *memory = &cfg_transfer(run->cfg, index)->memory;
    uint32_t number = 0;
    if (!memory->is_local || interner_find(&run->escaped, slot_key(memory), &number))
        return NO_CELL;
    if (may_add && run->slots.count < CELLS - FIRST_SLOT)
        interner_add(&run->slots, slot_key(memory));
    return interner_find(&run->slots, slot_key(memory), &number) ? FIRST_SLOT + number : NO_CELL;
}

static void apply_call(struct propagation *run, uint32_t index, struct constants *constants)
{
    const struct cfg *cfg = run->cfg;
    const struct routine *callee = call_graph_callee(cfg->graph, cfg->routine, &cfg->steps[index]);
    struct known_value arguments[CALL_ARGUMENTS];
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        arguments[i] = get(constants, step_convention.arguments[i]);
    constants->known &= ~(uint64_t)~step_convention.preserved;
    if (callee)
        set(constants, step_convention.result,
            run->supposition->result_of(run->supposition, callee, arguments));
}

static void apply(struct propagation *run, uint32_t index, struct constant_op op,
                  struct constants *constants)
{
    struct known_value left = get(constants, cell_of(run, index, op.left, false));
    struct known_value right = op.right == CONSTANT_OP_IMMEDIATE
                                   ? (struct known_value){ true, op.immediate }
                                   : get(constants, cell_of(run, index, op.right, false));
    struct known_value flag = get(constants, ZERO_FLAG);
    constants->known &= ~((uint64_t)op.clobbered | (uint64_t)op.changes_flags << ZERO_FLAG);
    if (cfg_transfer(run->cfg, index)->memory.is_written)
        set(constants, cell_of(run, index, PLACE_MEMORY, false), (struct known_value){ 0 });

    if (op.kind == CONSTANT_OP_COPY && right.is_known) {
        set(constants, cell_of(run, index, op.left, true), right);
    } else if (op.kind == CONSTANT_OP_SET && flag.is_known) {
        set(constants, cell_of(run, index, op.left, true),
            (struct known_value){ true, flag.value == op.if_zero });
    } else if (op.kind == CONSTANT_OP_TEST && left.is_known && right.is_known &&
               op.left == op.right) {
        set(constants, ZERO_FLAG, (struct known_value){ true, !(left.value & op.mask) });
    } else if (op.kind == CONSTANT_OP_COMPARE && left.is_known && right.is_known) {
        run->supposition->on_compare(run->supposition, left.value, right.value);
        set(constants, ZERO_FLAG,
            (struct known_value){ true, !((left.value ^ right.value) & op.mask) });
    }
}

/* Keeps at the instruction only the constants that also hold on this path to it. */
static void merge_into(struct propagation *run, uint32_t index, const struct constants *constants)
{
    struct constants *merged = &run->before[index];
    uint64_t known = merged->known & constants->known;
    for (unsigned cell = 0; known && cell < CELLS; cell++)
        if (merged->values[cell] != constants->values[cell])
            known &= ~((uint64_t)1 << cell);
    if (!run->is_reachable[index])
        *merged = *constants;
    else if (known != merged->known)
        merged->known = known;
    else
        return;
    run->is_reachable[index] = true;
    g_array_append_val(run->pending, index);
}

static void visit(struct propagation *run, uint32_t index)
{
    const struct step *step = &run->cfg->steps[index];
    struct constants constants = run->before[index];
    struct constant_op op = constant_op_decode(step);
    if (step->flow == FLOW_CALL)
        apply_call(run, index, &constants);
    else
        apply(run, index, op, &constants);
    struct known_value flag = get(&constants, ZERO_FLAG);
    bool is_decided = op.kind == CONSTANT_OP_BRANCH && flag.is_known;
    struct successors successors = cfg_successors(run->cfg, index);
    for (uint32_t i = 0; i < successors.count; i++) {
        uint32_t next = successor(&successors, i);
        bool is_target = run->cfg->steps[next].addr == step->target;
        if (!is_decided || is_target == (flag.value == op.if_zero))
            merge_into(run, next, &constants);
    }
}

bool *reachability_find(struct cfg *cfg, struct supposition *supposition)
{
    g_autofree struct constants *before = g_new0(struct constants, cfg->count);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    struct propagation run = { .cfg = cfg,
                               .supposition = supposition,
                               .before = before,
                               .is_reachable = g_new0(bool, cfg->count),
                               .pending = pending };
    for (uint32_t i = 0; i < cfg->count; i++) {
        const struct transfer *transfer = cfg_transfer(cfg, i);
        if (transfer->takes_address && transfer->memory.is_local)
            interner_add(&run.escaped, slot_key(&transfer->memory));
    }
    uint32_t entry = cfg_find(cfg, cfg->routine->symbol->addr);
    if (entry != CFG_NO_STEP)
        merge_into(&run, entry, &(struct constants){ 0 });
    while (pending->len > 0) {
        uint32_t index = g_array_index(pending, uint32_t, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        visit(&run, index);
    }
    interner_clear(&run.slots);
    interner_clear(&run.escaped);
    return run.is_reachable;
}
