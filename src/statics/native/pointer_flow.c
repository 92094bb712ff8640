#include "statics/native/pointer_flow.h"

#include "statics/native/lock_state.h"

/* A holder is a register, or from FIRST_SLOT on one of the places in the frame that a trail has
 * met. The limit on steps keeps the cost of a huge function in proportion to its size. */
enum { FIRST_SLOT = PLACE_MEMORY, SLOTS = 32, MAX_CALL_DEPTH = 24, MAX_TRAIL_STEPS = 20000 };

/* What a routine does with an address that it is given. */
struct summary {
    bool is_known, writes, keeps, returns;
    uint8_t protection, lock_bytes;
    struct openmp_point one_thread_at;
};

struct trails {
    struct summary **summaries; /* By the routine's number, then by argument. May be NULL. */
    guint routine_count;
    int depth;
};

/* Before this step, this holder has the address. */
struct fact {
    uint32_t index;
    uint8_t holder;
    struct pointer pointer;
};

struct slot {
    uint32_t base;
    int64_t displacement;
    struct fact store; /* The first. */
    bool is_loaded;
};

struct trail {
    struct trails *trails;
    struct body *body;
    GArray *uses;
    GArray *facts;  /* All of this trail's, in the order that they were found. */
    uint64_t *seen; /* For each step, a bit for each holder that those have. */
    struct slot slots[SLOTS];
    int slot_count;
};

struct trails *trails_new(guint routine_count)
{
    struct trails *trails = g_new(struct trails, 1);
    *trails = (struct trails){ g_new0(struct summary *, routine_count), routine_count, 0 };
    return trails;
}

void trails_free(struct trails *trails)
{
    for (guint i = 0; i < trails->routine_count; i++)
        g_free(trails->summaries[i]);
    g_free(trails->summaries);
    g_free(trails);
}

struct trail *trail_new(struct trails *trails, struct body *body, GArray *uses)
{
    struct trail *trail = g_new(struct trail, 1);
    trail->trails = trails;
    trail->body = body;
    trail->uses = uses;
    trail->facts = g_array_new(false, false, sizeof(struct fact));
    trail->seen = g_new0(uint64_t, body->count);
    trail->slot_count = 0;
    return trail;
}

void trail_free(struct trail *trail)
{
    g_array_unref(trail->facts);
    g_free(trail->seen);
    g_free(trail);
}

static void add_use(struct trail *trail, uint32_t index, struct use use)
{
    use.step_addr = trail->body->steps[index].addr;
    unsigned protection = protection_at(trail->body, index);
    use.protection |= protection;
    if (protection & PROTECTION_ONE_THREAD && !use.one_thread_at.routine)
        use.one_thread_at = (struct openmp_point){ trail->body->routine, use.step_addr };
    g_array_append_val(trail->uses, use);
}

static void add_fact(struct trail *trail, struct fact fact)
{
    uint64_t bit = (uint64_t)1 << fact.holder;
    if (trail->seen[fact.index] & bit || trail->facts->len == MAX_TRAIL_STEPS)
        return;
    trail->seen[fact.index] |= bit;
    g_array_append_val(trail->facts, fact);
}

/* After the step, the holder has the address. */
static void pass_on(struct trail *trail, uint32_t index, uint8_t holder, struct pointer pointer)
{
    struct successors successors = body_successors(trail->body, index);
    for (uint32_t i = 0; i < successors.count; i++)
        add_fact(trail, (struct fact){ successor(&successors, i), holder, pointer });
}

static bool is_slot(const struct slot *slot, const struct access *memory)
{
    return memory->is_local && slot->base == memory->registers &&
           slot->displacement == memory->displacement;
}

static int find_slot(struct trail *trail, const struct access *memory, struct fact store)
{
    int slot = 0;
    while (slot < trail->slot_count && !is_slot(&trail->slots[slot], memory))
        slot++;
    if (slot == trail->slot_count && slot < SLOTS)
        trail->slots[trail->slot_count++] =
            (struct slot){ memory->registers, memory->displacement, store, false };
    return slot;
}

static void put_in_destination(struct trail *trail, uint32_t index, struct pointer pointer)
{
    const struct transfer *transfer = body_transfer(trail->body, index);
    int slot = transfer->destination == PLACE_MEMORY && transfer->memory.is_local
                   ? find_slot(trail, &transfer->memory, (struct fact){ index, 0, pointer })
                   : SLOTS;
    pointer.is_spent = false;
    if (transfer->destination < PLACE_MEMORY)
        pass_on(trail, index, transfer->destination, pointer);
    else if (slot < SLOTS)
        pass_on(trail, index, FIRST_SLOT + slot, pointer);
    else
        add_use(trail, index, (struct use){ USE_ESCAPE, .pointer = pointer });
}

static void use_as_operand(struct trail *trail, uint32_t index, struct pointer pointer)
{
    const struct transfer *transfer = body_transfer(trail->body, index);
    pointer.is_indexed |= transfer->memory.is_indexed;
    if (transfer->takes_address)
        put_in_destination(trail, index, pointer);
    else if (transfer->memory.is_written)
        add_use(trail, index,
                (struct use){
                    USE_WRITE, .pointer = pointer, .size_bytes = transfer->memory.stride_bytes,
                    .protection = trail->body->steps[index].is_atomic ? PROTECTION_ATOMIC : 0 });
}

static void step_with_slot(struct trail *trail, struct fact fact)
{
    const struct transfer *transfer = body_transfer(trail->body, fact.index);
    struct slot *slot = &trail->slots[fact.holder - FIRST_SLOT];
    bool is_accessed = is_slot(slot, &transfer->memory);
    if (is_accessed && transfer->takes_word) {
        struct pointer loaded = fact.pointer;
        loaded.is_indexed |= transfer->adds_index;
        slot->is_loaded = true;
        put_in_destination(trail, fact.index, loaded);
    }
    if (!is_accessed || !transfer->memory.is_written || transfer->memory.is_read)
        pass_on(trail, fact.index, fact.holder, fact.pointer);
}

static void step_with_register(struct trail *trail, struct fact fact)
{
    const struct transfer *transfer = body_transfer(trail->body, fact.index);
    uint32_t bit = 1U << fact.holder;
    if (transfer->memory.registers & bit) {
        struct pointer operand = fact.pointer;
        operand.addr += transfer->memory.displacement;
        use_as_operand(trail, fact.index, operand);
    }
    if (transfer->sources & bit) {
        struct pointer moved = fact.pointer;
        moved.addr += transfer->offset;
        moved.is_indexed |= transfer->adds_index;
        put_in_destination(trail, fact.index, moved);
    }
    fact.pointer.is_spent |= (transfer->memory.registers | transfer->inspected) & bit;
    if (!(transfer->clobbered & bit))
        pass_on(trail, fact.index, fact.holder, fact.pointer);
}

static void follow(struct trail *trail);

static struct summary summarise(const GArray *uses)
{
    struct summary summary = { .is_known = true };
    for (guint i = 0; i < uses->len; i++) {
        const struct use *use = &g_array_index(uses, struct use, i);
        bool is_weaker =
            !use->protection || (use->protection == PROTECTION_ONE_THREAD && summary.protection);
        if (use->kind == USE_WRITE && (!summary.writes || is_weaker)) {
            summary.protection = use->protection;
            summary.one_thread_at = use->one_thread_at;
        }
        summary.writes |= use->kind == USE_WRITE;
        summary.keeps |= use->kind == USE_ESCAPE;
        summary.returns |= use->kind == USE_RETURN;
        if (use->kind == USE_AS_LOCK && use->pointer.addr == 0)
            summary.lock_bytes = use->size_bytes;
    }
    return summary;
}

static struct summary summary_of(struct trails *trails, const struct routine *routine, int argument)
{
    const struct library_function *library = routine ? routine->library : NULL;
    if (routine && routine->duty == DUTY_OMP_FORK)
        return (struct summary){ .keeps = true };
    /* A lock that the program defines is better read than believed. */
    if (library && (library->names || library->written || !routine->parts))
        return (struct summary){ .writes = library->written >> argument & 1,
                                 .returns = argument == 0 && library->returns_first,
                                 .lock_bytes = argument == 0 ? library->lock_bytes : 0 };
    if (!routine || !routine->parts || trails->depth == MAX_CALL_DEPTH)
        return (struct summary){ .keeps = true };
    if (!trails->summaries[routine->number])
        trails->summaries[routine->number] = g_new0(struct summary, CALL_ARGUMENTS);
    struct summary *summary = &trails->summaries[routine->number][argument];
    if (summary->is_known)
        return *summary;
    summary->is_known = true; /* For recursion. */
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct use));
    g_autoptr(Body) body = body_new(routine->code, routine);
    g_autoptr(Trail) trail = trail_new(trails, body, uses);
    uint32_t entry = body_find(body, routine->symbol->addr);
    if (entry != BODY_NO_STEP)
        add_fact(trail, (struct fact){ entry, step_convention.arguments[argument], { 0 } });
    trails->depth++;
    follow(trail);
    trails->depth--;
    return *summary = summarise(uses);
}

static void take_result(struct trail *trail, uint32_t index, struct pointer pointer)
{
    if (trail->body->steps[index].flow == FLOW_CALL)
        pass_on(trail, index, step_convention.result, pointer);
    else
        add_use(trail, index, (struct use){ USE_RETURN, .pointer = pointer });
}

static void pass_as_argument(struct trail *trail, struct fact fact, const struct routine *callee,
                             int argument)
{
    struct summary summary = summary_of(trail->trails, callee, argument);
    struct use use = { .pointer = fact.pointer, .callee = callee };
    /* From the third on, those that a library function writes may be optional. */
    if (summary.writes && (!fact.pointer.is_spent || argument < 2 || callee->parts))
        add_use(trail, fact.index,
                (struct use){ USE_WRITE, .pointer = fact.pointer, .protection = summary.protection,
                              .one_thread_at = summary.one_thread_at, .callee = callee });
    if (summary.lock_bytes) {
        use.kind = USE_AS_LOCK;
        use.size_bytes = summary.lock_bytes;
        add_use(trail, fact.index, use);
    }
    if (summary.keeps && !summary.writes && !fact.pointer.is_spent) {
        use.kind = USE_ESCAPE;
        add_use(trail, fact.index, use);
    }
    fact.pointer.is_spent = true;
    if (summary.returns)
        take_result(trail, fact.index, fact.pointer);
}

static void step_over_call(struct trail *trail, struct fact fact)
{
    const struct body *body = trail->body;
    const struct step *step = &body->steps[fact.index];
    const struct routine *callee = code_callee(body->code, body->routine, step);
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        if (step_convention.arguments[i] == fact.holder)
            pass_as_argument(trail, fact, callee, i);
    /* GCC keeps values in any register that it knows the callee to leave alone. */
    bool is_local = callee && callee->parts && callee->code == body->code;
    uint32_t kept = is_local ? ~step_convention.results : step_convention.preserved;
    fact.pointer.is_spent |= step->flow == FLOW_CALL;
    if (step->flow != FLOW_CALL || kept >> fact.holder & 1)
        pass_on(trail, fact.index, fact.holder, fact.pointer);
}

static void follow(struct trail *trail)
{
    for (guint i = 0; i < trail->facts->len; i++) {
        struct fact fact = g_array_index(trail->facts, struct fact, i);
        enum insn_flow flow = trail->body->steps[fact.index].flow;
        if (fact.holder >= FIRST_SLOT)
            step_with_slot(trail, fact);
        else if (flow == FLOW_CALL || body_leaves_at(trail->body, fact.index))
            step_over_call(trail, fact);
        else if (flow != FLOW_RETURN)
            step_with_register(trail, fact);
        else if (fact.holder == step_convention.result)
            add_use(trail, fact.index, (struct use){ USE_RETURN, .pointer = fact.pointer });
    }
    /* What is put in the frame and not taken out again is there for a callee. */
    for (const struct slot *slot = trail->slots; slot < trail->slots + trail->slot_count; slot++)
        if (!slot->is_loaded && !slot->store.pointer.is_spent)
            add_use(trail, slot->store.index,
                    (struct use){ USE_ESCAPE, .pointer = slot->store.pointer });
    for (guint i = 0; i < trail->facts->len; i++)
        trail->seen[g_array_index(trail->facts, struct fact, i).index] = 0;
    g_array_set_size(trail->facts, 0);
    trail->slot_count = 0;
}

void trail_from_operand(struct trail *trail, uint32_t index, struct pointer pointer)
{
    use_as_operand(trail, index, pointer);
    follow(trail);
}

void trail_from_value(struct trail *trail, uint32_t index, struct pointer pointer)
{
    put_in_destination(trail, index, pointer);
    follow(trail);
}

void trail_from_result(struct trail *trail, uint32_t index, struct pointer pointer)
{
    take_result(trail, index, pointer);
    follow(trail);
}
