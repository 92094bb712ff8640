/* In the first round we look at every instruction of every routine. Where one mentions a variable's
 * address, we follow that address with pointer_flow.h, and turn what is done with it into writers.
 *
 * A routine may return the address, as a singleton's accessor does. The next round then follows it
 * from each call to that routine, in any module. */
#include "statics/native/writers.h"

#include "binary/demangle.h"
#include "binary/dwarf/line_lookup.h"
#include "statics/native/atomic_pragmas.h"
#include "statics/native/call_paths.h"

#include <inttypes.h>

enum { MAX_RETURNS = 4 }; /* How many returns in a row an address is followed through. */

/* A call that gives its caller an address. */
struct returned_pointer {
    uint64_t call_addr;
    struct tracked_pointer pointer;
};

struct search {
    GHashTable *modules;            /* Maps a call graph to its searched_module. */
    const struct call_graph *graph; /* The graph of the routine that is being searched. */
    const GArray *targets;          /* The targets of that routine's module. */
    GArray *unprotected;
    struct atomic_pragmas *pragmas;
    struct interner target_numbers;
    struct audit *audit;
    struct flow_cache *cache;
    /* Maps a routine to the returned_pointers that the next round follows in it. */
    GHashTable *results;
    /* The pairs of a routine and a target whose callers have been queued. */
    struct interner returned;
};

static bool is_system_header(const char *file)
{
    return file && (g_str_has_prefix(file, "/usr/include/") || strstr(file, "/include/c++/") ||
                    g_str_has_prefix(file, "/usr/lib/") || g_str_has_prefix(file, "/rustc/"));
}

/* Demangles a symbol, and drops the suffix of a compiler's clone, as in parse.constprop.0. */
static char *source_name(const char *symbol)
{
    static const char *const suffixes[] = { ".constprop.", ".isra.", ".part.",
                                            ".lto_priv.",  ".llvm.", ".specialized." };
    g_autofree char *bare = g_strdup(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        char *suffix = strstr(bare, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
    g_autofree char *demangled = demangle(bare);
    GString *name = g_string_new(demangled);
    g_string_replace(name, "[abi:cxx11]", "", 0);
    return g_string_free(name, false);
}

static char *name_of(const struct routine *routine)
{
    if (routine->name)
        return routine->known && routine->known->names ? known_function_name(routine->name)
                                                       : source_name(routine->name);
    g_autofree char *module = g_path_get_basename(binary_path(routine->binary));
    return g_strdup_printf("%s+0x%" PRIx64, module, routine->symbol->addr);
}

/* Where the write is in inlined code, the writer is the innermost function that is not from a
 * system header. So it is the caller of std::vector::push_back, not push_back itself. */
static void add_writer(struct search *search, struct audit_entry *entry,
                       const struct routine *routine, const struct pointer_use *use)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    source_frames_at(routine->binary, use->step_addr, frames);
    const struct source_frame *frame = &g_array_index(frames, struct source_frame, frames->len - 1);
    while (frame->inlined_name && is_system_header(frame->definition.file))
        frame--;
    /* Code that the optimiser has merged has line 0, so we show where its function is defined. */
    struct source_position place = frame->position.line ? frame->position
                                   : frame->inlined_name
                                       ? frame->definition
                                       : source_definition(routine->binary, routine->symbol->addr);
    g_autofree char *host = name_of(routine);
    g_autofree char *inlined = frame->inlined_name ? source_name(frame->inlined_name) : NULL;
    g_autofree char *callee = use->callee ? name_of(use->callee) : NULL;
    unsigned protection = use->protection | routine->protection;
    struct audit_writer writer = {
        .name = inlined ? inlined : host,
        .host = inlined && !g_str_equal(inlined, host) ? host : NULL,
        .callee = callee,
        .symbol = routine->name,
        .addr = routine->symbol->addr,
        .origin = binary_path(routine->binary),
        .file = place.file,
        .line = place.line,
        .only_takes_address = use->kind != USE_WRITE,
        .is_startup = protection & PROTECTION_ONCE,
        .locks = protection & PROTECTION_LOCK,
        .is_atomic = protection & PROTECTION_ATOMIC,
        .is_by_one_thread = protection & PROTECTION_ONE_THREAD,
    };
    if (audit_is_unprotected(&writer) && !use->callee && !entry->is_in_libc &&
        routine->graph->uses_openmp)
        writer.is_atomic = atomic_pragmas_cover(search->pragmas, place.file, place.line);
    struct unprotected_write write = { entry, entry->writers->len, routine, use->one_thread_at };
    if (audit_is_unprotected(&writer))
        g_array_append_val(search->unprotected, write);
    audit_add_writer(search->audit, entry, &writer);
}

static void return_to_callers(struct search *search, const struct routine *routine,
                              const struct write_target *target, struct tracked_pointer pointer)
{
    uint32_t count = search->returned.count;
    uint32_t number = interner_add(&search->target_numbers, (uintptr_t)target);
    if (interner_add(&search->returned, interner_pair(routine->number, number)) != count)
        return;
    if (!pointer.graph)
        pointer.graph = routine->graph;
    for (const struct call_edge *call = routine->callers; call; call = call->next_caller) {
        GArray *results = g_hash_table_lookup(search->results, call->caller);
        if (!results) {
            results = g_array_new(false, false, sizeof(struct returned_pointer));
            g_hash_table_insert(search->results, call->caller, results);
        }
        struct returned_pointer result = { call->addr, pointer };
        result.pointer.may_be_leftover = true; /* The caller may well ignore the result. */
        g_array_append_val(results, result);
    }
}

static void record_uses(struct search *search, const struct routine *routine, const GArray *uses)
{
    for (guint i = 0; i < uses->len; i++) {
        const struct pointer_use *use = &g_array_index(uses, struct pointer_use, i);
        const struct searched_module *owner = g_hash_table_lookup(
            search->modules, use->pointer.graph ? use->pointer.graph : routine->graph);
        const struct write_target *target = targets_used(owner->targets, use);
        if (!target)
            continue;
        struct audit_entry *entry = target->entry;
        if (use->kind == USE_AS_LOCK) {
            if (!entry->type && entry->class == AUDIT_MUTABLE &&
                entry->size_bytes == use->size_bytes)
                entry->class = AUDIT_LOCK;
            continue;
        }
        if (use->kind == USE_RETURN)
            return_to_callers(search, routine, target, use->pointer);
        if (use->kind != USE_WRITE && entry->class == AUDIT_LOCK)
            continue; /* Every use of a lock takes its address, so that is not worth listing. */
        bool is_tls_wrapper = routine->name && g_str_has_prefix(routine->name, "_ZTW");
        if (use->kind != USE_RETURN || (!use->pointer.may_be_leftover && !is_tls_wrapper))
            add_writer(search, entry, routine, use);
    }
}

/* Starts at a step that refers to a GOT slot, or another constant, that holds the address. For a
 * thread-local variable, the code may instead pass the slot to __tls_get_addr, which returns the
 * address. */
static void start_at_slot(struct pointer_flow *flow, struct cfg *cfg, uint32_t index,
                          struct tracked_pointer pointer)
{
    const struct transfer *transfer = cfg_transfer(cfg, index);
    if (transfer->takes_word) {
        pointer.is_indexed = transfer->adds_index && pointer.addr < LINKAGE_TLS_ADDR;
        pointer_flow_from_value(flow, index, pointer);
    } else if (transfer->takes_address && pointer.addr >= LINKAGE_TLS_ADDR) {
        while (index < cfg->count && cfg->steps[index].flow == FLOW_NEXT)
            index++;
        if (index < cfg->count && cfg->steps[index].flow == FLOW_CALL)
            pointer_flow_from_result(flow, index, pointer);
    }
}

/* Starts at a step that addresses memory relative to the thread pointer. */
static void start_in_thread(const struct search *search, struct pointer_flow *flow, struct cfg *cfg,
                            uint32_t index)
{
    const struct step *step = &cfg->steps[index];
    const struct transfer *transfer = cfg_transfer(cfg, index);
    struct tracked_pointer pointer = { .addr = search->graph->linkage->thread_pointer +
                                               step->displacement };
    if (!transfer->memory.is_read && !transfer->memory.is_written) {
        pointer.addr += step->immediate;
        pointer_flow_from_value(flow, index, pointer);
    } else if (step->displacement < 0) {
        pointer.is_indexed = transfer->memory.registers;
        pointer_flow_from_operand(flow, index, pointer);
    } else if (step->displacement == 0 && !transfer->memory.registers && transfer->takes_word) {
        pointer_flow_from_value(flow, index, pointer); /* The thread pointer points to itself. */
    }
}

/* In a program at a fixed address, any displacement or immediate may be a variable's address. */
static void start_at_numbers(const struct search *search, struct pointer_flow *flow,
                             struct cfg *cfg, uint32_t index)
{
    const struct step *step = &cfg->steps[index];
    if (step->displacement && targets_are_near(search->targets, step->displacement)) {
        bool has_base = cfg_transfer(cfg, index)->memory.registers;
        pointer_flow_from_operand(flow, index,
                                  (struct tracked_pointer){ step->displacement,
                                                            .is_indexed = has_base,
                                                            .is_guessed = true });
    }
    if (step->immediate && targets_are_near(search->targets, step->immediate) &&
        cfg_transfer(cfg, index)->takes_immediate) {
        bool is_added = cfg_transfer(cfg, index)->sources;
        pointer_flow_from_value(flow, index,
                                (struct tracked_pointer){ step->immediate, .is_indexed = is_added,
                                                          .is_guessed = true });
    }
}

static void start_at(const struct search *search, struct pointer_flow *flow, struct cfg *cfg,
                     uint32_t index)
{
    const struct linkage *linkage = search->graph->linkage;
    const struct step *step = &cfg->steps[index];
    if (step->is_thread_relative)
        start_in_thread(search, flow, cfg, index);
    else if (linkage->has_fixed_addresses)
        start_at_numbers(search, flow, cfg, index);
    if (!step->target)
        return;
    uint64_t held = linkage_fixed_pointer(linkage, step->target);
    if (held >= LINKAGE_TLS_ADDR || (held && targets_are_near(search->targets, held)))
        start_at_slot(flow, cfg, index, (struct tracked_pointer){ .addr = held });
    else if (targets_are_near(search->targets, step->target))
        pointer_flow_from_operand(flow, index, (struct tracked_pointer){ .addr = step->target });
}

/* Follows the addresses that the routine's own instructions mention or, if `results` is given,
 * those that its callees return. */
static void search_routine(struct search *search, const struct routine *routine,
                           const GArray *results)
{
    const struct searched_module *module = g_hash_table_lookup(search->modules, routine->graph);
    search->graph = module->graph;
    search->targets = module->targets;
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct pointer_use));
    g_autoptr(Cfg) cfg = cfg_new(search->graph, routine);
    g_autoptr(PointerFlow) flow = pointer_flow_new(search->cache, cfg, uses);
    for (uint32_t i = 0; !results && i < cfg->count; i++)
        if (cfg->steps[i].flow == FLOW_NEXT)
            start_at(search, flow, cfg, i);
    for (guint i = 0; results && i < results->len; i++) {
        const struct returned_pointer *result = &g_array_index(results, struct returned_pointer, i);
        pointer_flow_from_result(flow, cfg_find(cfg, result->call_addr), result->pointer);
    }
    record_uses(search, routine, uses);
}

static GHashTable *results_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

static void find_in_variables(struct search *search, const GPtrArray *routines)
{
    g_autoptr(GHashTable) results = NULL;
    for (int round = 0; round <= MAX_RETURNS; round++) {
        search->results = results_new();
        for (guint i = 0; i < routines->len; i++) {
            const struct routine *routine = routines->pdata[i];
            const GArray *own = results ? g_hash_table_lookup(results, routine) : NULL;
            if (routine->parts && (own || !results))
                search_routine(search, routine, own);
        }
        g_clear_pointer(&results, g_hash_table_unref);
        results = g_steal_pointer(&search->results);
    }
}

static bool has_hidden_state(const struct routine *routine)
{
    /* A function that the program defines under such a name is not libc's, unless the program is
     * statically linked. */
    return routine->known && routine->known->state && routine->callers &&
           (!routine->parts || routine->graph->linkage->imports->len == 0);
}

/* All modules share one C library, so each of its functions has one entry. */
static void find_in_libc(struct search *search, const GPtrArray *routines)
{
    g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < routines->len; i++) {
        const struct routine *routine = routines->pdata[i];
        const struct searched_module *module = g_hash_table_lookup(search->modules, routine->graph);
        if (!has_hidden_state(routine) || !module->is_listed)
            continue;
        g_autofree char *name = name_of(routine);
        struct audit_entry *entry = g_hash_table_lookup(entries, name);
        if (!entry) {
            entry = audit_add(search->audit, &(struct audit_entry){ .name = name,
                                                                    .remark = routine->known->state,
                                                                    .size_bytes = AUDIT_UNKNOWN,
                                                                    .origin = "libc",
                                                                    .is_in_libc = true,
                                                                    .is_from_library = true });
            g_hash_table_insert(entries, (char *)entry->name, entry);
        }
        entry->is_from_library &= !module->is_named;
        for (const struct call_edge *call = routine->callers; call; call = call->next_caller) {
            struct pointer_use use = { USE_WRITE, call->addr, .protection = call->protection };
            if (call->protection & PROTECTION_ONE_THREAD)
                use.one_thread_at = (struct openmp_point){ call->caller, call->addr };
            add_writer(search, entry, call->caller, &use);
        }
    }
}

GArray *writers_find(const GArray *modules, const GPtrArray *routines, struct audit *audit)
{
    g_autoptr(FlowCache) cache = flow_cache_new(routines->len);
    g_autoptr(AtomicPragmas) pragmas = atomic_pragmas_new();
    g_autoptr(GHashTable) by_graph = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < modules->len; i++) {
        struct searched_module *module = &g_array_index(modules, struct searched_module, i);
        g_hash_table_insert(by_graph, (void *)module->graph, module);
    }
    struct search search = {
        .modules = by_graph,
        .unprotected = g_array_new(false, false, sizeof(struct unprotected_write)),
        .pragmas = pragmas,
        .audit = audit,
        .cache = cache,
    };
    find_in_variables(&search, routines);
    find_in_libc(&search, routines);
    interner_clear(&search.returned);
    interner_clear(&search.target_numbers);
    return search.unprotected;
}
