/* Finds programs that ask the loader where their code lies and then read it, as integrity checks
 * do.
 *
 * Such a program passes a callback to dl_iterate_phdr. The callback picks the program headers that
 * have PF_X, and reads the memory at dlpi_addr + p_vaddr. We follow the callback's argument through
 * its registers and stack variables, and a little way into its callees, visiting each instruction
 * once. Many callbacks look at headers for other reasons, so all of these must hold:
 *
 * - It tests for PF_X.
 * - It never looks for a kind of segment that holds data to be parsed, such as a build id.
 * - It reads through an address made from dlpi_addr. If it only keeps that address or passes it on,
 *   the code is patched as usual, and the finding serves to explain a failure. */
#include "decode/flow.h"

#include <link.h>
#include <string.h>

enum { MAX_STEPS = 2000, MAX_DEPTH = 2, MAX_LOCALS = 12 };

enum value_kind {
    UNKNOWN,
    INFO,   /* The callback's struct dl_phdr_info *. */
    HEADER, /* Points into a program header. */
    TYPE,   /* A header's p_type. */
    FLAGS,  /* A header's p_flags. */
    MEMORY, /* Points into the module. */
};

struct value {
    enum value_kind kind;
    /* For HEADER, the offset within the header. For UNKNOWN, the constant part of a number, since a
     * compiler may begin a loop's index at the offset of a field. */
    int64_t offset;
};

struct state {
    struct value registers[GPR_COUNT];
    struct local {
        uint8_t base;
        int32_t offset;
        struct value value;
    } locals[MAX_LOCALS];
    unsigned local_count;
};

struct search {
    const struct flow *flow;
    GHashTable *visited;
    bool tests_executable, parses_data, reads_memory, keeps_memory;
};

static struct value in_register(const struct state *state, uint8_t number)
{
    return number < GPR_COUNT ? state->registers[number] : (struct value){ 0 };
}

static struct value moved_by(struct value value, int64_t bytes)
{
    const int64_t size = sizeof(Elf64_Phdr);
    value.offset = ((value.offset + bytes % size) % size + size) % size;
    return value;
}

/* Adding an index or an offset to a pointer does not change its kind. */
static struct value sum_of(struct value a, struct value b)
{
    enum value_kind kind = a.kind == HEADER || a.kind == MEMORY   ? a.kind
                           : b.kind == HEADER || b.kind == MEMORY ? b.kind
                                                                  : UNKNOWN;
    return moved_by((struct value){ kind, a.offset }, b.offset);
}

static struct value address_of(const struct state *state, const struct insn_effect *effect)
{
    return moved_by(sum_of(in_register(state, effect->base), in_register(state, effect->index)),
                    effect->offset);
}

/* Returns the stack variable that the memory operand names, or NULL. */
static struct value *local_of(struct state *state, const struct insn_effect *effect, bool may_add)
{
    if ((effect->base != GPR_SP && effect->base != GPR_BP) || effect->index != OPERAND_OTHER ||
        state->registers[effect->base].kind != UNKNOWN)
        return NULL;
    for (struct local *local = state->locals; local < state->locals + state->local_count; local++)
        if (local->base == effect->base && local->offset == effect->offset)
            return &local->value;
    if (!may_add || state->local_count == MAX_LOCALS)
        return NULL;
    state->locals[state->local_count] =
        (struct local){ .base = effect->base, .offset = effect->offset };
    return &state->locals[state->local_count++].value;
}

static struct value read_operand(struct state *state, const struct insn_effect *effect,
                                 uint8_t operand)
{
    if (operand != OPERAND_MEMORY)
        return in_register(state, operand);
    const struct value *local = local_of(state, effect, false);
    struct value address = address_of(state, effect);
    bool is_info = in_register(state, effect->base).kind == INFO;
    if (local)
        return *local;
    if (is_info && effect->offset == offsetof(struct dl_phdr_info, dlpi_addr))
        return (struct value){ .kind = MEMORY };
    if (is_info && effect->offset == offsetof(struct dl_phdr_info, dlpi_phdr))
        return (struct value){ .kind = HEADER };
    if (address.kind == HEADER && address.offset == offsetof(Elf64_Phdr, p_type))
        return (struct value){ .kind = TYPE };
    if (address.kind == HEADER && address.offset == offsetof(Elf64_Phdr, p_flags))
        return (struct value){ .kind = FLAGS };
    return (struct value){ 0 };
}

static void note_tests(struct search *search, const struct insn_effect *effect,
                       enum value_kind tested)
{
    int64_t constant = effect->constant;
    search->parses_data |=
        tested == TYPE && effect->operation == OPERATION_COMPARE &&
        (constant == PT_DYNAMIC || constant == PT_NOTE || constant == PT_GNU_EH_FRAME);
    search->tests_executable |= tested == FLAGS && constant & PF_X;
    /* gcc tests p_type and p_flags together, against one 64-bit constant. */
    search->tests_executable |=
        (constant & ~((int64_t)(PF_R | PF_W) << 32)) == ((int64_t)PF_X << 32 | PT_LOAD);
}

static void step(struct search *search, struct state *state, struct insn_effect effect)
{
    struct value first = read_operand(state, &effect, effect.first);
    struct value second = read_operand(state, &effect, effect.second);
    note_tests(search, &effect, first.kind);
    search->reads_memory |= effect.addressing && address_of(state, &effect).kind == MEMORY;

    struct value result = { 0 };
    if (effect.computes_address)
        result = address_of(state, &effect);
    else if (effect.operation == OPERATION_MOVE)
        result = moved_by(second, effect.constant);
    else if (effect.operation == OPERATION_ADD)
        result = moved_by(sum_of(first, second), effect.constant);
    for (unsigned number = 0; number < GPR_COUNT; number++)
        if (effect.written & 1 << number)
            state->registers[number] = number == effect.first ? result : (struct value){ 0 };
    if (effect.first == OPERAND_MEMORY &&
        (effect.operation == OPERATION_MOVE || effect.operation == OPERATION_ADD)) {
        struct value *local = local_of(state, &effect, result.kind != UNKNOWN);
        if (local)
            *local = result;
        search->keeps_memory |= !local && result.kind == MEMORY;
    }
    /* Compilers pack a pair of bounds into a vector register in order to store it. */
    search->keeps_memory |= effect.first == OPERAND_OTHER && second.kind == MEMORY;
}

static void follow(struct search *search, struct state state, uint64_t addr, int depth);

static void enter_callee(struct search *search, const struct state *caller, const struct insn *insn,
                         int depth)
{
    struct state state = { 0 };
    bool passes_any = false;
    for (unsigned number = 0; number < GPR_COUNT; number++) {
        if (!(GPR_ARGUMENTS & 1 << number))
            continue;
        state.registers[number] = caller->registers[number];
        passes_any |= state.registers[number].kind != UNKNOWN;
    }
    /* Only the first two arguments count. The other registers may hold stale values. */
    bool passes_memory =
        state.registers[GPR_DI].kind == MEMORY || state.registers[GPR_SI].kind == MEMORY;
    const char *name = flow_callee_name(search->flow, insn);
    search->keeps_memory |= passes_memory;
    search->reads_memory |=
        passes_memory && name &&
        g_regex_match_simple("^_*(mem(cpy|move|cmp)|bcmp)|crc32|adler32|md5|sha\\d|xxh|digest",
                             name, G_REGEX_CASELESS, 0);
    if (passes_any && insn->traits & INSN_DIRECT && depth < MAX_DEPTH)
        follow(search, state, insn->target, depth + 1);
}

static void follow(struct search *search, struct state state, uint64_t addr, int depth)
{
    for (const struct piece *piece = NULL;
         g_hash_table_size(search->visited) < MAX_STEPS &&
         (piece = flow_piece_at(search->flow, addr)) &&
         g_hash_table_add(search->visited, GSIZE_TO_POINTER(addr));) {
        struct insn insn = flow_decode(search->flow, piece, addr);
        if (insn.flow == FLOW_NEXT) {
            step(search, &state,
                 insn_effect_of(piece->bytes + (addr - piece->addr), insn.size_bytes));
        } else if (insn.flow == FLOW_CALL) {
            enter_callee(search, &state, &insn, depth);
            for (unsigned number = 0; number < GPR_COUNT; number++)
                if (GPR_SCRATCH & 1 << number)
                    state.registers[number] = (struct value){ 0 };
        } else if (insn.flow == FLOW_BRANCH) {
            follow(search, state, insn_end(&insn), depth);
        } else if (insn.flow != FLOW_JUMP || !(insn.traits & INSN_DIRECT)) {
            return;
        }
        addr = insn.flow == FLOW_BRANCH || insn.flow == FLOW_JUMP ? insn.target : insn_end(&insn);
    }
}

/* Sanitizers note where code lies in order to name addresses, and Node.js to move it to huge pages.
 * Their programs often fail for reasons of their own, and those should not be blamed on counting.
 */
static bool has_harmless_use_for_bounds(struct binary *binary)
{
    return binary_export(binary, "__sanitizer_set_report_path") ||
           binary_export(binary, "node_module_register");
}

void flow_examine_header_callback(struct flow *flow, uint64_t callback)
{
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    struct search search = { .flow = flow, .visited = visited };
    follow(&search, (struct state){ .registers[GPR_DI].kind = INFO }, callback, 0);
    if (!search.tests_executable || search.parses_data)
        return;
    flow->reads_all_code |= search.reads_memory;
    flow->locates_code |= search.keeps_memory && !has_harmless_use_for_bounds(flow->binary);
}
