#include "statics/native/graph_link.h"

#include "statics/native/lock_state.h"
#include "statics/native/openmp.h"

/* An import, or a weak definition such as an inline function's, may stand for a function of
 * another module. */
static struct routine *find_definition(const struct linked_module *module,
                                       const struct routine *routine, const GPtrArray *graphs)
{
    const unaligned_symbol *symbol = g_hash_table_lookup(module->exports, routine->name);
    if (routine->binary && (!symbol || ELF64_ST_BIND(symbol->st_info) != STB_WEAK))
        return NULL;
    const struct linked_module *owner = module_set_resolve(module, routine->name, &symbol);
    if (!owner || owner == module || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return NULL;
    struct routine *definition =
        call_graph_routine_at(graphs->pdata[owner->number], symbol->st_value);
    return definition && definition->parts ? definition : NULL;
}

static void bind_imports(const struct linked_module *module, const GPtrArray *graphs,
                         GHashTable *imported)
{
    const struct call_graph *graph = graphs->pdata[module->number];
    for (guint i = 0; i < graph->routines->len; i++) {
        struct routine *routine = graph->routines->pdata[i];
        struct routine *definition =
            routine->name ? find_definition(module, routine, graphs) : NULL;
        if (!definition)
            continue;
        routine->definition = definition;
        definition->is_pointed_to |= routine->is_pointed_to;
        definition->runs_once |= routine->runs_once;
        g_hash_table_add(imported, definition);
    }
}

static bool imports_dlsym(const struct linked_module *module)
{
    GHashTable *imports = module->linkage->import_numbers;
    return g_hash_table_contains(imports, "dlsym") || g_hash_table_contains(imports, "dlvsym") ||
           g_hash_table_contains(imports, "dlopen");
}

/* An exported function may normally be called by anyone. With the whole program at hand we know
 * its callers. If the program also loads code by name, we trust that only for a function that some
 * module imports in the ordinary way. */
static void close_exports(const struct module_set *set, const GPtrArray *graphs,
                          GHashTable *imported)
{
    bool loads_by_name = false;
    for (guint i = 0; i < set->modules->len; i++)
        loads_by_name |= imports_dlsym(set->modules->pdata[i]);
    for (guint i = 0; i < set->modules->len; i++) {
        const struct linked_module *module = set->modules->pdata[i];
        const GPtrArray *routines = ((const struct call_graph *)graphs->pdata[i])->routines;
        for (guint j = 0; module->has_known_users && j < routines->len; j++)
            if (!loads_by_name || g_hash_table_contains(imported, routines->pdata[j]))
                ((struct routine *)routines->pdata[j])->is_exported = false;
    }
}

static void list_callers(struct routine *routine)
{
    for (uint32_t i = 0; i < routine->call_count; i++) {
        struct call_edge *call = &routine->calls[i];
        if (call->callee->definition)
            call->callee = call->callee->definition;
        call->next_caller = call->callee->callers;
        call->callee->callers = call;
    }
}

GPtrArray *graph_link(const struct module_set *set, const GPtrArray *graphs)
{
    g_autoptr(GHashTable) imported = g_hash_table_new(NULL, NULL);
    GPtrArray *routines = g_ptr_array_new();
    for (guint i = 0; i < set->modules->len; i++) {
        bind_imports(set->modules->pdata[i], graphs, imported);
        g_ptr_array_extend(routines, ((const struct call_graph *)graphs->pdata[i])->routines, NULL,
                           NULL);
    }
    close_exports(set, graphs, imported);
    for (guint i = 0; i < routines->len; i++) {
        struct routine *routine = routines->pdata[i];
        routine->number = i;
        list_callers(routine);
    }
    openmp_analyse(routines);
    lock_state_spread(routines);
    return routines;
}
