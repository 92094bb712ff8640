/* We simulate the method once, from top to bottom, with symbolic values in place of real ones.
 * Where paths join, a slot's value becomes "either of these two". Backward jumps need no second
 * pass: inside a loop, all loads of a local variable share one value, and a later store adds itself
 * to that value in place. */
#include "statics/jvm/operands.h"

enum {
    MAX_JOINED_SLOTS = 32, /* Compilers let branches differ in one value, or in a few. */
    MAX_VISITS = 8 * MAX_SOURCES,
    NOTHING = 0, /* As a value, it has no sources. As a stack, it is the empty stack. */
    UNKNOWN,
    FIRST_LINK,
};

/* Values and stacks are both made of links, and are identified by a link's index. A value is either
 * the result of `maker`, or one of the values `first` and `second`. A stack is the value `first` on
 * top of the stack `second`. Stacks share their lower parts, so keeping one for every instruction
 * is cheap. */
struct link {
    const struct jvm_instruction *maker;
    uint32_t first, second;
};

struct operands {
    const struct bytecode *code;
    GArray *links;
    uint32_t *stacks; /* The stack before each instruction. */
};

struct label {
    bool is_target, is_reached;
    uint32_t stack;
    int span_change; /* How many more jumps pass over this instruction than over the one before. */
};

struct local {
    /* Until the block `block` ends, the variable holds exactly `latest`. */
    uint32_t latest, block;
    uint32_t any, region; /* Within the region `region`, it may hold anything in `any`. */
};

/* A block is a run of instructions that is entered only at its start. A region is a stretch of code
 * that jumps span without a gap, so once control has left a region, it never returns there. */
struct tracer {
    struct operands *operands;
    struct label *labels;
    GArray *locals;
    uint32_t stack, block, region;
    int spanning_jumps;
};

static struct link *link_at(const struct operands *operands, uint32_t number)
{
    return &g_array_index(operands->links, struct link, number);
}

static uint32_t add_link(struct tracer *tracer, struct link link)
{
    g_array_append_val(tracer->operands->links, link);
    return tracer->operands->links->len - 1;
}

static uint32_t pair(struct tracer *tracer, uint32_t first, uint32_t second)
{
    return add_link(tracer, (struct link){ .first = first, .second = second });
}

static uint32_t made_by(struct tracer *tracer, const struct jvm_instruction *maker)
{
    return add_link(tracer, (struct link){ .maker = maker });
}

static void push(struct tracer *tracer, uint32_t value)
{
    tracer->stack = pair(tracer, value, tracer->stack);
}

static uint32_t pop(const struct operands *operands, uint32_t *stack)
{
    struct link top = *link_at(operands, *stack);
    uint32_t value = *stack == NOTHING ? UNKNOWN : top.first;
    *stack = top.second;
    return value;
}

static uint32_t join_stacks(struct tracer *tracer, uint32_t a, uint32_t b, unsigned slots_left)
{
    if (a == b)
        return a;
    if (a == NOTHING || b == NOTHING || slots_left == 0)
        return NOTHING;
    uint32_t top_a = pop(tracer->operands, &a), top_b = pop(tracer->operands, &b);
    uint32_t top = top_a == top_b ? top_a : pair(tracer, top_a, top_b);
    return pair(tracer, top, join_stacks(tracer, a, b, slots_left - 1));
}

static void reach(struct tracer *tracer, unsigned number, uint32_t stack)
{
    struct label *label = &tracer->labels[number];
    label->stack =
        label->is_reached ? join_stacks(tracer, label->stack, stack, MAX_JOINED_SLOTS) : stack;
    label->is_reached = true;
}

static struct local *local_at(struct tracer *tracer, unsigned number)
{
    if (number >= tracer->locals->len)
        g_array_set_size(tracer->locals, number + 1);
    return &g_array_index(tracer->locals, struct local, number);
}

/* In a loop, a store also affects the loads above it. So all loads in a region share one value, and
 * the region's stores add to it. */
static uint32_t shared_value(struct tracer *tracer, struct local *local)
{
    if (local->region != tracer->region)
        local->any = pair(tracer, local->any, NOTHING);
    local->region = tracer->region;
    return local->any;
}

static uint32_t load(struct tracer *tracer, unsigned number)
{
    struct local *local = local_at(tracer, number);
    if (local->block == tracer->block)
        return local->latest;
    return tracer->spanning_jumps ? shared_value(tracer, local) : local->any;
}

static void store(struct tracer *tracer, unsigned number, uint32_t value)
{
    struct local *local = local_at(tracer, number);
    local->latest = value;
    local->block = tracer->block;
    if (tracer->spanning_jumps) {
        uint32_t shared = shared_value(tracer, local);
        uint32_t others = add_link(tracer, *link_at(tracer->operands, shared));
        *link_at(tracer->operands, shared) = (struct link){ .first = value, .second = others };
    } else {
        local->any = value;
    }
}

static void shuffle(struct tracer *tracer, uint8_t opcode)
{
    /* One string for each opcode from dup to swap. Before the colon is the number of slots that it
     * pops. After it come the slots that it pushes, where 0 was the top one. */
    static const char *const orders[] = { "1:00",    "2:010",    "3:0210", "2:1010",
                                          "3:10210", "4:103210", "2:01" };
    const char *order = orders[opcode - OP_DUP];
    uint32_t values[4] = { 0 };
    for (int i = 0; i < order[0] - '0'; i++)
        values[i] = pop(tracer->operands, &tracer->stack);
    for (order += 2; *order; order++)
        push(tracer, values[*order - '0']);
}

static void run(struct tracer *tracer, const struct jvm_instruction *instruction)
{
    if (instruction->opcode == OP_ALOAD) {
        push(tracer, load(tracer, instruction->local));
    } else if (instruction->opcode == OP_ASTORE) {
        store(tracer, instruction->local, pop(tracer->operands, &tracer->stack));
    } else if (instruction->opcode >= OP_DUP && instruction->opcode <= OP_SWAP) {
        shuffle(tracer, instruction->opcode);
    } else if (instruction->opcode != OP_CHECKCAST) {
        for (unsigned i = 0; i < instruction->pops; i++)
            pop(tracer->operands, &tracer->stack);
        for (unsigned i = 0; i < instruction->pushes; i++)
            push(tracer, made_by(tracer, instruction));
    }
}

static void mark_jump(struct tracer *tracer, unsigned from, unsigned to)
{
    tracer->labels[to].is_target = true;
    tracer->labels[MIN(from, to)].span_change++;
    tracer->labels[to > from ? to : from + 1].span_change--;
}

static void prepare(struct tracer *tracer, const struct bytecode *code)
{
    static const struct jvm_instruction this = { .opcode = OP_THIS };
    static const struct jvm_instruction parameter = { .opcode = OP_PARAMETER };
    static const struct jvm_instruction caught = { .opcode = OP_CAUGHT };
    const struct class_member *method = code->method;
    unsigned has_this = !(method->flags & ACCESS_STATIC);
    for (unsigned i = 0; i < has_this + method->argument_slots; i++)
        store(tracer, i, made_by(tracer, i < has_this ? &this : &parameter));
    for (unsigned i = 0; i < code->count; i++)
        for (unsigned n = 0; n < code->instructions[i].target_count; n++)
            mark_jump(tracer, i, bytecode_target(code, &code->instructions[i], n));
    uint32_t exception = pair(tracer, made_by(tracer, &caught), NOTHING);
    for (unsigned i = 0; method->handlers && i < method->handlers->len; i++) {
        struct class_handler handler = g_array_index(method->handlers, struct class_handler, i);
        unsigned number = bytecode_number(code, handler.handler_pc);
        mark_jump(tracer, bytecode_number(code, handler.start_pc), number);
        reach(tracer, number, exception);
    }
}

struct operands *operands_trace(const struct bytecode *code)
{
    struct operands *operands = g_new(struct operands, 1);
    *operands = (struct operands){
        .code = code,
        .links = g_array_sized_new(false, true, sizeof(struct link), 2 * code->count),
        .stacks = g_new(uint32_t, code->count),
    };
    g_array_set_size(operands->links, FIRST_LINK);
    g_autofree struct label *labels = g_new0(struct label, code->count + 1);
    g_autoptr(GArray) locals = g_array_new(false, true, sizeof(struct local));
    struct tracer tracer = { operands, labels, locals, .block = 1, .region = 1 };
    prepare(&tracer, code);
    for (unsigned i = 0; i < code->count; i++) {
        const struct jvm_instruction *instruction = &code->instructions[i];
        tracer.region += tracer.spanning_jumps == 0;
        tracer.spanning_jumps += labels[i].span_change;
        tracer.block += labels[i].is_target;
        tracer.stack = operands->stacks[i] = labels[i].stack;
        run(&tracer, instruction);
        for (unsigned n = 0; n < instruction->target_count; n++)
            reach(&tracer, bytecode_target(code, instruction, n), tracer.stack);
        if (bytecode_falls_through(instruction))
            reach(&tracer, i + 1, tracer.stack);
    }
    return operands;
}

void operands_free(struct operands *operands)
{
    g_array_unref(operands->links);
    g_free(operands->stacks);
    g_free(operands);
}

static bool collect(const struct operands *operands, uint32_t value, struct value_sources *sources,
                    unsigned *visits)
{
    if (value < FIRST_LINK)
        return value == NOTHING;
    if (++*visits > MAX_VISITS)
        return false;
    const struct link *link = link_at(operands, value);
    if (!link->maker)
        return collect(operands, link->first, sources, visits) &&
               collect(operands, link->second, sources, visits);
    for (unsigned i = 0; i < sources->count; i++)
        if (sources->all[i] == link->maker)
            return true;
    if (sources->count == MAX_SOURCES)
        return false;
    sources->all[sources->count++] = link->maker;
    return true;
}

struct value_sources operands_at(const struct operands *operands,
                                 const struct jvm_instruction *instruction, unsigned depth)
{
    uint32_t stack = operands->stacks[instruction - operands->code->instructions], value = UNKNOWN;
    for (unsigned i = 0; i <= depth; i++)
        value = pop(operands, &stack);
    struct value_sources sources = { 0 };
    unsigned visits = 0;
    if (!collect(operands, value, &sources, &visits))
        sources.count = 0;
    return sources;
}

struct value_sources operands_first(const struct operands *operands,
                                    const struct jvm_instruction *instruction)
{
    return instruction->pops ? operands_at(operands, instruction, instruction->pops - 1)
                             : (struct value_sources){ 0 };
}

/* The stack is empty between statements, but also at the start of each arm of `a ? b : c`. We
 * recognise such arms by a goto that is taken with a value on the stack. */
unsigned operands_statement(const struct operands *operands,
                            const struct jvm_instruction *instruction)
{
    const struct jvm_instruction *all = operands->code->instructions;
    unsigned number = instruction - all;
    for (bool has_arms = false; number > 0; number--) {
        const struct jvm_instruction *before = &all[number - 1];
        has_arms |= before->opcode == OP_GOTO && operands->stacks[number - 1] != NOTHING;
        if (before->opcode == OP_PUTSTATIC || before->opcode == OP_PUTFIELD ||
            (operands->stacks[number] == NOTHING && !(has_arms && before->target_count)))
            break;
    }
    return number;
}
