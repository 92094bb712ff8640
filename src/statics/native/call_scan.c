#include "statics/native/call_scan.h"

#include "binary/elf/elf_symbols.h"
#include "binary/elf/plt.h"
#include "statics/native/cfg.h"

static void add_entry(struct call_graph *graph, uint64_t addr, struct routine *routine)
{
    if (interner_add(&graph->entries, addr) == graph->entered->len)
        g_ptr_array_add(graph->entered, routine);
}

static struct routine *add_routine(struct call_graph *graph, uint64_t addr, const char *name)
{
    struct routine *routine = g_new0(struct routine, 1);
    routine->name = name;
    routine->graph = graph;
    routine->known = name ? known_function_find(name) : NULL;
    routine->effect = routine->known ? routine->known->effect : EFFECT_NONE;
    graph->uses_openmp |= routine->effect >= EFFECT_OMP_THREAD_NUMBER;
    g_ptr_array_add(graph->routines, routine);
    add_entry(graph, addr, routine);
    return routine;
}

/* A call to a PLT stub counts as a call to the function in the stub's GOT slot. In a static program
 * the slot is filled at run time, so only the stub's name identifies the function. */
static void add_stub(struct call_graph *graph, struct binary *binary, const struct symbol *stub)
{
    size_t size_bytes = 0;
    const uint8_t *bytes = binary_bytes_at(binary, stub->addr, &size_bytes);
    uint64_t slot = plt_slot(bytes, size_bytes, stub->addr);
    struct routine *callee =
        call_graph_routine_at(graph, linkage_fixed_pointer(graph->linkage, slot));
    if (callee)
        add_entry(graph, stub->addr, callee);
    else if (stub->name)
        add_routine(graph, stub->addr,
                    g_string_chunk_insert_len(graph->names, stub->name, strcspn(stub->name, "@")));
}

static void mark_exports(struct call_graph *graph, struct binary *binary)
{
    struct symbol_table table =
        graph->linkage->is_linked ? *symbol_table_dynamic(binary) : symbol_table_full(binary);
    for (size_t i = 0; i < table.count; i++) {
        const unaligned_symbol *entry = &table.entries[i];
        struct routine *routine = call_graph_routine_at(graph, entry->st_value);
        /* A weak symbol, such as an inline function's, gets no outside callers: each user has its
         * own copy. */
        if (routine && ELF64_ST_BIND(entry->st_info) == STB_GLOBAL)
            routine->is_exported = true;
    }
}

static void add_routines(struct call_graph *graph, struct binary *binary)
{
    size_t count = 0;
    const struct symbol *symbols = symtab_all(symtab_of(binary), &count);
    for (size_t i = 0; i < count; i++) {
        const struct symbol *each = &symbols[i];
        /* In an object, code without a name is the discarded second copy of an inline function. */
        if (each->is_plt || each->owner || (!each->name && !graph->linkage->is_linked))
            continue;
        struct routine *routine = add_routine(graph, each->addr, each->name);
        routine->binary = binary;
        routine->symbol = each;
    }
    for (size_t i = count; i-- > 0;) {
        const struct symbol *each = &symbols[i];
        struct routine *routine =
            call_graph_routine_at(graph, (each->owner ? each->owner : each)->addr);
        if (each->is_plt)
            add_stub(graph, binary, each);
        else if (routine && routine->binary == binary)
            routine->parts = g_slist_prepend(routine->parts, (void *)each);
    }
    mark_exports(graph, binary);
}

/* Returns the routine whose address the step takes, or NULL. */
static struct routine *routine_named_by(const struct call_graph *graph, const struct step *step)
{
    if (!step->target)
        return graph->linkage->has_fixed_addresses && step->immediate
                   ? call_graph_routine_at(graph, step->immediate)
                   : NULL;
    struct routine *routine = call_graph_routine_at(graph, step->target);
    if (routine || linkage_role_at(graph->linkage, step->target) != SECTION_GOT)
        return routine;
    return call_graph_routine_at(graph, linkage_fixed_pointer(graph->linkage, step->target));
}

/* `taken` holds the routines whose addresses were taken since the last call. We assume that they
 * are arguments of this call, to `callee`, which may be NULL. */
static void mark_address_taken(GPtrArray *taken, const struct routine *callee)
{
    bool is_once = callee && callee->effect == EFFECT_CALL_ONCE;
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
static void find_region_bodies(const struct call_graph *graph, const struct cfg *cfg)
{
    const struct call_edge *calls = cfg->routine->calls, *end = calls + cfg->routine->call_count;
    const struct call_edge *next = calls, *fork = calls;
    for (const struct step *step = cfg->steps; step < cfg->steps + cfg->count; step++) {
        while (next < end && next->addr < step->addr)
            next++;
        while (fork < end && (fork < next || fork->callee->effect != EFFECT_OMP_FORK))
            fork++;
        if (fork == end)
            return;
        struct routine *named = step->flow == FLOW_NEXT ? routine_named_by(graph, step) : NULL;
        if (named && (fork == next || is_named_as_region(named)))
            named->fork = fork;
    }
}

static void read_calls(struct call_graph *graph, struct routine *routine)
{
    g_autoptr(Cfg) cfg = cfg_new(graph, routine);
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    GArray *calls = g_array_new(false, false, sizeof(struct call_edge));
    bool may_return = false;
    for (const struct step *step = cfg->steps; step < cfg->steps + cfg->count; step++) {
        routine->has_atomics |= step->is_atomic;
        if (step->flow == FLOW_NEXT) {
            struct routine *named = routine_named_by(graph, step);
            if (named)
                g_ptr_array_add(taken, named);
            continue;
        }
        struct routine *callee = call_graph_callee(graph, routine, step);
        struct call_edge call = { .addr = step->addr, .caller = routine, .callee = callee };
        if (callee)
            g_array_append_val(calls, call);
        if (callee || step->flow == FLOW_CALL)
            mark_address_taken(taken, callee);
        may_return |= step->flow == FLOW_RETURN || (callee && step->flow != FLOW_CALL) ||
                      (step->flow == FLOW_JUMP && !step->is_direct);
    }
    mark_address_taken(taken, NULL);
    routine->call_count = calls->len;
    routine->calls = (struct call_edge *)g_array_free(calls, false);
    if (routine->call_count > 0)
        find_region_bodies(graph, cfg);
    if (!may_return && routine->effect == EFFECT_NONE)
        routine->effect = EFFECT_NO_RETURN;
}

/* Marks the routines whose addresses are in data, such as virtual tables and .init_array. */
static void read_pointers(struct call_graph *graph)
{
    const GArray *pointers = graph->linkage->pointers;
    for (guint i = 0; i < pointers->len; i++) {
        const struct linkage_pointer *pointer = &g_array_index(pointers, struct linkage_pointer, i);
        struct routine *routine = call_graph_routine_at(graph, pointer->target);
        enum section_role role =
            routine ? linkage_role_at(graph->linkage, pointer->addr) : SECTION_GOT;
        if (role == SECTION_CONSTRUCTORS)
            routine->runs_once = true;
        else if (role != SECTION_GOT)
            routine->is_pointed_to = true;
    }
}

struct call_graph *call_scan(const struct linkage *linkage)
{
    struct call_graph *graph = call_graph_new(linkage);
    if (!graph)
        return NULL;
    for (guint i = 0; i < linkage->imports->len; i++)
        add_routine(graph, linkage->imports_addr + (uint64_t)i * LINKAGE_IMPORT_BYTES,
                    linkage->imports->pdata[i]);
    for (guint i = 0; i < linkage->binaries->len; i++)
        add_routines(graph, linkage->binaries->pdata[i]);
    for (guint i = linkage->imports->len; i < graph->routines->len; i++)
        if (((struct routine *)graph->routines->pdata[i])->parts)
            read_calls(graph, graph->routines->pdata[i]);
    read_pointers(graph);
    return graph;
}
