#include "statics/native/call_graph.h"

#include "binary/plt.h"
#include "binary/symbol_table.h"
#include "statics/native/cfg.h"

struct routine *code_routine_at(const struct code *code, uint64_t addr)
{
    uint32_t number = 0;
    return index_find(&code->entries, addr, &number) ? code->entered->pdata[number] : NULL;
}

static void add_entry(struct code *code, uint64_t addr, struct routine *routine)
{
    if (index_add(&code->entries, addr) == code->entered->len)
        g_ptr_array_add(code->entered, routine);
}

static struct routine *add_routine(struct code *code, uint64_t addr, const char *name)
{
    struct routine *routine = g_new0(struct routine, 1);
    routine->name = name;
    routine->code = code;
    routine->library = name ? library_find(name) : NULL;
    routine->duty = routine->library ? routine->library->duty : DUTY_NONE;
    code->uses_openmp |= routine->duty >= DUTY_OMP_THREAD_NUMBER;
    g_ptr_array_add(code->routines, routine);
    add_entry(code, addr, routine);
    return routine;
}

static void free_routine(void *data)
{
    struct routine *routine = data;
    g_slist_free(routine->parts);
    g_free(routine->calls);
    g_free(routine->openmp_runners);
    g_free(routine);
}

/* A stub stands for what its slot leads to. In a static program only its name says what that is. */
static void add_stub(struct code *code, struct binary *binary, const struct symbol *stub)
{
    size_t size_bytes = 0;
    const uint8_t *bytes = binary_bytes_at(binary, stub->addr, &size_bytes);
    uint64_t slot = plt_slot(bytes, size_bytes, stub->addr);
    struct routine *callee = code_routine_at(code, linkage_fixed_pointer(code->linkage, slot));
    if (callee)
        add_entry(code, stub->addr, callee);
    else if (stub->name)
        add_routine(code, stub->addr,
                    g_string_chunk_insert_len(code->names, stub->name, strcspn(stub->name, "@")));
}

static void mark_exports(struct code *code, struct binary *binary)
{
    struct symbol_table table =
        code->linkage->is_linked ? *symbol_table_dynamic(binary) : symbol_table_full(binary);
    for (size_t i = 0; i < table.count; i++) {
        const unaligned_symbol *entry = &table.entries[i];
        struct routine *routine = code_routine_at(code, entry->st_value);
        /* Whoever uses a weak one, such as an inline function, has a copy of their own. */
        if (routine && ELF64_ST_BIND(entry->st_info) == STB_GLOBAL)
            routine->is_exported = true;
    }
}

static void add_routines(struct code *code, struct binary *binary)
{
    size_t count = 0;
    const struct symbol *symbols = symtab_all(symtab_of(binary), &count);
    for (size_t i = 0; i < count; i++) {
        const struct symbol *each = &symbols[i];
        /* In an object, code without a name is a second copy of an inline function. */
        if (each->is_plt || each->owner || (!each->name && !code->linkage->is_linked))
            continue;
        struct routine *routine = add_routine(code, each->addr, each->name);
        routine->binary = binary;
        routine->symbol = each;
    }
    for (size_t i = count; i-- > 0;) {
        const struct symbol *each = &symbols[i];
        struct routine *routine = code_routine_at(code, (each->owner ? each->owner : each)->addr);
        if (each->is_plt)
            add_stub(code, binary, each);
        else if (routine && routine->binary == binary)
            routine->parts = g_slist_prepend(routine->parts, (void *)each);
    }
    mark_exports(code, binary);
}

struct routine *code_callee(const struct code *code, const struct routine *caller,
                            const struct step *step)
{
    if (!step->target || step->flow == FLOW_NEXT)
        return NULL;
    uint64_t addr =
        step->is_direct ? step->target : linkage_fixed_pointer(code->linkage, step->target);
    if (step->flow != FLOW_CALL && addr - caller->symbol->addr < caller->symbol->size_bytes)
        return NULL;
    struct routine *callee = code_routine_at(code, addr);
    return callee && callee->definition ? callee->definition : callee;
}

static struct routine *routine_named_by(const struct code *code, const struct step *step)
{
    if (!step->target)
        return code->linkage->has_fixed_addresses && step->immediate
                   ? code_routine_at(code, step->immediate)
                   : NULL;
    struct routine *routine = code_routine_at(code, step->target);
    if (routine || linkage_role_at(code->linkage, step->target) != SECTION_GOT)
        return routine;
    return code_routine_at(code, linkage_fixed_pointer(code->linkage, step->target));
}

/* The routines whose addresses were taken since the last call are arguments of this one. */
static void hand_over(GPtrArray *taken, const struct routine *callee)
{
    bool is_once = callee && callee->duty == DUTY_CALL_ONCE;
    for (guint i = 0; i < taken->len; i++) {
        struct routine *routine = taken->pdata[i];
        *(is_once ? &routine->runs_once : &routine->is_pointed_to) = true;
    }
    g_ptr_array_set_size(taken, 0);
}

static bool is_named_as_region(const struct routine *routine)
{
    return routine->name &&
           (strstr(routine->name, "._omp_fn.") || strstr(routine->name, ".omp_outlined"));
}

/* An address that a function takes just before it starts a parallel region is that region's body.
 * In a loop the compiler may take it much earlier, and then only the name tells. */
static void find_region_bodies(const struct code *code, const struct body *body)
{
    const struct call *calls = body->routine->calls, *end = calls + body->routine->call_count;
    const struct call *next = calls, *fork = calls;
    for (const struct step *step = body->steps; step < body->steps + body->count; step++) {
        while (next < end && next->addr < step->addr)
            next++;
        while (fork < end && (fork < next || fork->callee->duty != DUTY_OMP_FORK))
            fork++;
        if (fork == end)
            return;
        struct routine *named = step->flow == FLOW_NEXT ? routine_named_by(code, step) : NULL;
        if (named && (fork == next || is_named_as_region(named)))
            named->fork = fork;
    }
}

static void read_calls(struct code *code, struct routine *routine)
{
    g_autoptr(Body) body = body_new(code, routine);
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    GArray *calls = g_array_new(false, false, sizeof(struct call));
    bool may_return = false;
    for (const struct step *step = body->steps; step < body->steps + body->count; step++) {
        routine->has_atomics |= step->is_atomic;
        if (step->flow == FLOW_NEXT) {
            struct routine *named = routine_named_by(code, step);
            if (named)
                g_ptr_array_add(taken, named);
            continue;
        }
        struct routine *callee = code_callee(code, routine, step);
        struct call call = { .addr = step->addr, .caller = routine, .callee = callee };
        if (callee)
            g_array_append_val(calls, call);
        if (callee || step->flow == FLOW_CALL)
            hand_over(taken, callee);
        may_return |= step->flow == FLOW_RETURN || (callee && step->flow != FLOW_CALL) ||
                      (step->flow == FLOW_JUMP && !step->is_direct);
    }
    hand_over(taken, NULL);
    routine->call_count = calls->len;
    routine->calls = (struct call *)g_array_free(calls, false);
    if (routine->call_count > 0)
        find_region_bodies(code, body);
    if (!may_return && routine->duty == DUTY_NONE)
        routine->duty = DUTY_NO_RETURN;
}

static void read_pointers(struct code *code)
{
    const GArray *pointers = code->linkage->pointers;
    for (guint i = 0; i < pointers->len; i++) {
        const struct linkage_pointer *pointer = &g_array_index(pointers, struct linkage_pointer, i);
        struct routine *routine = code_routine_at(code, pointer->target);
        enum section_role role =
            routine ? linkage_role_at(code->linkage, pointer->addr) : SECTION_GOT;
        if (role == SECTION_CONSTRUCTORS)
            routine->runs_once = true;
        else if (role != SECTION_GOT)
            routine->is_pointed_to = true;
    }
}

struct code *code_read(const struct linkage *linkage)
{
    struct steps *steps = steps_new();
    if (!steps)
        return NULL;
    struct code *code = g_new(struct code, 1);
    *code = (struct code){
        .linkage = linkage,
        .steps = steps,
        .routines = g_ptr_array_new_with_free_func(free_routine),
        .entered = g_ptr_array_new(),
        .names = g_string_chunk_new(4096),
    };
    for (guint i = 0; i < linkage->imports->len; i++)
        add_routine(code, linkage->imports_addr + (uint64_t)i * LINKAGE_IMPORT_BYTES,
                    linkage->imports->pdata[i]);
    for (guint i = 0; i < linkage->binaries->len; i++)
        add_routines(code, linkage->binaries->pdata[i]);
    for (guint i = linkage->imports->len; i < code->routines->len; i++)
        if (((struct routine *)code->routines->pdata[i])->parts)
            read_calls(code, code->routines->pdata[i]);
    read_pointers(code);
    return code;
}

void code_free(struct code *code)
{
    steps_free(code->steps);
    g_ptr_array_unref(code->routines);
    index_clear(&code->entries);
    g_ptr_array_unref(code->entered);
    g_string_chunk_free(code->names);
    g_free(code);
}
