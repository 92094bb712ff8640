/* This is a forward data-flow analysis for one address at a time. A fact says that a register or
 * stack slot holds the address before a step. We start with one fact, and derive those of the
 * following steps until there are no new ones. Each pair of a step and a holder is visited once, so
 * loops end, and the first path to arrive decides the offset.
 *
 * When the address is an argument of a call, we run the same analysis on the callee, once for each
 * argument, and keep a summary. Only the steps that the address reaches are decoded in full. */
#include "statics/native/pointer_flow.h"

#include "statics/native/lock_state.h"

/* A holder is a register's number or, from FIRST_SLOT on, a stack slot in which the address has
 * been stored. MAX_FACTS keeps the cost of a huge function in proportion to its size. */
enum { FIRST_SLOT = PLACE_MEMORY, SLOTS = 32, MAX_CALL_DEPTH = 24, MAX_FACTS = 20000 };

/* What a routine does with an address that it is given. */
struct argument_summary {
    bool is_known, writes, keeps, returns;
    uint8_t protection, lock_bytes;
    struct openmp_point one_thread_at;
};

struct flow_cache {
    struct argument_summary *
        *summaries; /* By the routine's number, then by argument. May be NULL. */
    guint routine_count;
    int depth;
};

/* Before the step `index`, `holder` holds the address. */
struct fact {
    uint32_t index;
    uint8_t holder;
    struct tracked_pointer pointer;
};

struct slot {
    uint32_t base;
    int64_t displacement;
    struct fact store; /* The first store of the address into this slot. */
    bool is_loaded;
};

struct pointer_flow {
    struct flow_cache *cache;
    struct cfg *cfg;
    GArray *uses;
    GArray *facts;  /* The facts of the current search. This is also its queue. */
    uint64_t *seen; /* For each step, a bit for each holder that already has a fact there. */
    struct slot slots[SLOTS];
    int slot_count;
};

struct flow_cache *flow_cache_new(guint routine_count)
{
    struct flow_cache *cache = g_new(struct flow_cache, 1);
    *cache =
        (struct flow_cache){ g_new0(struct argument_summary *, routine_count), routine_count, 0 };
    return cache;
}

void flow_cache_free(struct flow_cache *cache)
{
    for (guint i = 0; i < cache->routine_count; i++)
        g_free(cache->summaries[i]);
    g_free(cache->summaries);
    g_free(cache);
}

struct pointer_flow *pointer_flow_new(struct flow_cache *cache, struct cfg *cfg, GArray *uses)
{
    struct pointer_flow *flow = g_new(struct pointer_flow, 1);
    flow->cache = cache;
    flow->cfg = cfg;
    flow->uses = uses;
    flow->facts = g_array_new(false, false, sizeof(struct fact));
    flow->seen = g_new0(uint64_t, cfg->count);
    flow->slot_count = 0;
    return flow;
}

void pointer_flow_free(struct pointer_flow *flow)
{
    g_array_unref(flow->facts);
    g_free(flow->seen);
    g_free(flow);
}

static void add_use(struct pointer_flow *flow, uint32_t index, struct pointer_use use)
{
    use.step_addr = flow->cfg->steps[index].addr;
    unsigned protection = lock_state_at(flow->cfg, index);
    use.protection |= protection;
    if (protection & PROTECTION_ONE_THREAD && !use.one_thread_at.routine)
        use.one_thread_at = (struct openmp_point){ flow->cfg->routine, use.step_addr };
    g_array_append_val(flow->uses, use);
}

static void add_fact(struct pointer_flow *flow, struct fact fact)
{
    uint64_t bit = (uint64_t)1 << fact.holder;
    if (flow->seen[fact.index] & bit || flow->facts->len == MAX_FACTS)
        return;
    flow->seen[fact.index] |= bit;
    g_array_append_val(flow->facts, fact);
}

/* Records that `holder` holds the address after the step `index`. */
static void pass_on(struct pointer_flow *flow, uint32_t index, uint8_t holder,
                    struct tracked_pointer pointer)
{
    struct successors successors = cfg_successors(flow->cfg, index);
    for (uint32_t i = 0; i < successors.count; i++)
        add_fact(flow, (struct fact){ successor(&successors, i), holder, pointer });
}

static bool is_slot(const struct slot *slot, const struct access *memory)
{
    return memory->is_local && slot->base == memory->registers &&
           slot->displacement == memory->displacement;
}

static int find_slot(struct pointer_flow *flow, const struct access *memory, struct fact store)
{
    int slot = 0;
    while (slot < flow->slot_count && !is_slot(&flow->slots[slot], memory))
        slot++;
    if (slot == flow->slot_count && slot < SLOTS)
        flow->slots[flow->slot_count++] =
            (struct slot){ memory->registers, memory->displacement, store, false };
    return slot;
}

static void put_in_destination(struct pointer_flow *flow, uint32_t index,
                               struct tracked_pointer pointer)
{
    const struct transfer *transfer = cfg_transfer(flow->cfg, index);
    int slot = transfer->destination == PLACE_MEMORY && transfer->memory.is_local
                   ? find_slot(flow, &transfer->memory, (struct fact){ index, 0, pointer })
                   : SLOTS;
    pointer.may_be_leftover = false;
    if (transfer->destination < PLACE_MEMORY)
        pass_on(flow, index, transfer->destination, pointer);
    else if (slot < SLOTS)
        pass_on(flow, index, FIRST_SLOT + slot, pointer);
    else
        add_use(flow, index, (struct pointer_use){ USE_ESCAPE, .pointer = pointer });
}

static void use_as_operand(struct pointer_flow *flow, uint32_t index,
                           struct tracked_pointer pointer)
{
    const struct transfer *transfer = cfg_transfer(flow->cfg, index);
    pointer.is_indexed |= transfer->memory.is_indexed;
    if (transfer->takes_address)
        put_in_destination(flow, index, pointer);
    else if (transfer->memory.is_written)
        add_use(flow, index,
                (struct pointer_use){
                    USE_WRITE, .pointer = pointer, .size_bytes = transfer->memory.stride_bytes,
                    .protection = flow->cfg->steps[index].is_atomic ? PROTECTION_ATOMIC : 0 });
}

static void step_with_slot(struct pointer_flow *flow, struct fact fact)
{
    const struct transfer *transfer = cfg_transfer(flow->cfg, fact.index);
    struct slot *slot = &flow->slots[fact.holder - FIRST_SLOT];
    bool is_accessed = is_slot(slot, &transfer->memory);
    if (is_accessed && transfer->takes_word) {
        struct tracked_pointer loaded = fact.pointer;
        loaded.is_indexed |= transfer->adds_index;
        slot->is_loaded = true;
        put_in_destination(flow, fact.index, loaded);
    }
    if (!is_accessed || !transfer->memory.is_written || transfer->memory.is_read)
        pass_on(flow, fact.index, fact.holder, fact.pointer);
}

static void step_with_register(struct pointer_flow *flow, struct fact fact)
{
    const struct transfer *transfer = cfg_transfer(flow->cfg, fact.index);
    uint32_t bit = 1U << fact.holder;
    if (transfer->memory.registers & bit) {
        struct tracked_pointer operand = fact.pointer;
        operand.addr += transfer->memory.displacement;
        use_as_operand(flow, fact.index, operand);
    }
    if (transfer->sources & bit) {
        struct tracked_pointer moved = fact.pointer;
        moved.addr += transfer->offset;
        moved.is_indexed |= transfer->adds_index;
        put_in_destination(flow, fact.index, moved);
    }
    fact.pointer.may_be_leftover |= (transfer->memory.registers | transfer->inspected) & bit;
    if (!(transfer->clobbered & bit))
        pass_on(flow, fact.index, fact.holder, fact.pointer);
}

static void follow(struct pointer_flow *flow);

static struct argument_summary summarise(const GArray *uses)
{
    struct argument_summary summary = { .is_known = true };
    for (guint i = 0; i < uses->len; i++) {
        const struct pointer_use *use = &g_array_index(uses, struct pointer_use, i);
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

static struct argument_summary summary_of(struct flow_cache *cache, const struct routine *routine,
                                          int argument)
{
    const struct known_function *known = routine ? routine->known : NULL;
    if (routine && routine->effect == EFFECT_OMP_FORK)
        return (struct argument_summary){ .keeps = true };
    /* We trust the table for a function that it names exactly. A lock that is known only by its
     * family of names is read instead, if its code is here. */
    if (known && (known->names || known->written || !routine->parts))
        return (struct argument_summary){ .writes = known->written >> argument & 1,
                                          .returns = argument == 0 && known->returns_first,
                                          .lock_bytes = argument == 0 ? known->lock_bytes : 0 };
    if (!routine || !routine->parts || cache->depth == MAX_CALL_DEPTH)
        return (struct argument_summary){ .keeps = true };
    if (!cache->summaries[routine->number])
        cache->summaries[routine->number] = g_new0(struct argument_summary, CALL_ARGUMENTS);
    struct argument_summary *summary = &cache->summaries[routine->number][argument];
    if (summary->is_known)
        return *summary;
    summary->is_known = true; /* A recursive call sees an empty summary. */
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct pointer_use));
    g_autoptr(Cfg) cfg = cfg_new(routine->graph, routine);
    g_autoptr(PointerFlow) flow = pointer_flow_new(cache, cfg, uses);
    uint32_t entry = cfg_find(cfg, routine->symbol->addr);
    if (entry != CFG_NO_STEP)
        add_fact(flow, (struct fact){ entry, step_convention.arguments[argument], { 0 } });
    cache->depth++;
    follow(flow);
    cache->depth--;
    return *summary = summarise(uses);
}

static void take_result(struct pointer_flow *flow, uint32_t index, struct tracked_pointer pointer)
{
    if (flow->cfg->steps[index].flow == FLOW_CALL)
        pass_on(flow, index, step_convention.result, pointer);
    else
        add_use(flow, index, (struct pointer_use){ USE_RETURN, .pointer = pointer });
}

static void pass_as_argument(struct pointer_flow *flow, struct fact fact,
                             const struct routine *callee, int argument)
{
    struct argument_summary summary = summary_of(flow->cache, callee, argument);
    struct pointer_use use = { .pointer = fact.pointer, .callee = callee };
    /* From the third argument on, what a library function writes may be optional, as with sscanf. A
     * leftover in such a register is not an argument. */
    if (summary.writes && (!fact.pointer.may_be_leftover || argument < 2 || callee->parts))
        add_use(flow, fact.index,
                (struct pointer_use){ USE_WRITE, .pointer = fact.pointer,
                                      .protection = summary.protection,
                                      .one_thread_at = summary.one_thread_at, .callee = callee });
    if (summary.lock_bytes) {
        use.kind = USE_AS_LOCK;
        use.size_bytes = summary.lock_bytes;
        add_use(flow, fact.index, use);
    }
    if (summary.keeps && !summary.writes && !fact.pointer.may_be_leftover) {
        use.kind = USE_ESCAPE;
        add_use(flow, fact.index, use);
    }
    fact.pointer.may_be_leftover = true;
    if (summary.returns)
        take_result(flow, fact.index, fact.pointer);
}

static void step_over_call(struct pointer_flow *flow, struct fact fact)
{
    const struct cfg *cfg = flow->cfg;
    const struct step *step = &cfg->steps[fact.index];
    const struct routine *callee = call_graph_callee(cfg->graph, cfg->routine, step);
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        if (step_convention.arguments[i] == fact.holder)
            pass_as_argument(flow, fact, callee, i);
    /* GCC keeps values in any register that it knows the callee to leave alone, if both are in one
     * module. */
    bool is_local = callee && callee->parts && callee->graph == cfg->graph;
    uint32_t kept = is_local ? ~step_convention.results : step_convention.preserved;
    fact.pointer.may_be_leftover |= step->flow == FLOW_CALL;
    if (step->flow != FLOW_CALL || kept >> fact.holder & 1)
        pass_on(flow, fact.index, fact.holder, fact.pointer);
}

static void follow(struct pointer_flow *flow)
{
    for (guint i = 0; i < flow->facts->len; i++) {
        struct fact fact = g_array_index(flow->facts, struct fact, i);
        enum insn_flow kind = flow->cfg->steps[fact.index].flow;
        if (fact.holder >= FIRST_SLOT)
            step_with_slot(flow, fact);
        else if (kind == FLOW_CALL || cfg_leaves_at(flow->cfg, fact.index))
            step_over_call(flow, fact);
        else if (kind != FLOW_RETURN)
            step_with_register(flow, fact);
        else if (fact.holder == step_convention.result)
            add_use(flow, fact.index, (struct pointer_use){ USE_RETURN, .pointer = fact.pointer });
    }
    /* An address that is stored in the frame and never loaded again is there for a callee, as a
     * stack argument or inside a struct. */
    for (const struct slot *slot = flow->slots; slot < flow->slots + flow->slot_count; slot++)
        if (!slot->is_loaded && !slot->store.pointer.may_be_leftover)
            add_use(flow, slot->store.index,
                    (struct pointer_use){ USE_ESCAPE, .pointer = slot->store.pointer });
    for (guint i = 0; i < flow->facts->len; i++)
        flow->seen[g_array_index(flow->facts, struct fact, i).index] = 0;
    g_array_set_size(flow->facts, 0);
    flow->slot_count = 0;
}

void pointer_flow_from_operand(struct pointer_flow *flow, uint32_t index,
                               struct tracked_pointer pointer)
{
    use_as_operand(flow, index, pointer);
    follow(flow);
}

void pointer_flow_from_value(struct pointer_flow *flow, uint32_t index,
                             struct tracked_pointer pointer)
{
    put_in_destination(flow, index, pointer);
    follow(flow);
}

void pointer_flow_from_result(struct pointer_flow *flow, uint32_t index,
                              struct tracked_pointer pointer)
{
    take_result(flow, index, pointer);
    follow(flow);
}
