/* The audit of native code goes through these stages:
 *
 * It lists each module's variables, and gives each an entry with a first class. Variables that the
 * loader would merge across modules then come to share one entry.
 *
 * It builds the call graphs, works out what protects each function, and searches the code for
 * writers. A profile narrows down which threads reach the unprotected ones.
 *
 * Last, it corrects the classes by what it has seen: a const object that is written is mutable, and
 * a constant that points to a variable is a reference. */
#include "statics/native/native.h"

#include "binary/addresses.h"
#include "binary/dwarf/debug_data.h"
#include "statics/native/call_paths.h"
#include "statics/native/call_scan.h"
#include "statics/native/classify.h"
#include "statics/native/graph_link.h"
#include "statics/native/writers.h"

/* The variables of one module. */
struct inventory {
    const struct linked_module *module;
    struct variables *variables;
    const struct linkage *linkage;
    struct audit *audit;
    GArray *targets; /* A write_target for each variable in writable memory. */
    GArray *fixed;   /* A write_target for each read-only variable that may hold a pointer. */
    /* Maps a DWARF entry to its audit entry. A compiler may split one variable into several
     * symbols. */
    GHashTable *pieces;
    GPtrArray *foreign;   /* The entries for variables of other modules. */
    GHashTable *unwanted; /* The entries, of all modules, that are not to be listed. */
};

/* Of two aliases, prefer the one with debug data, and then `environ` to `__environ`. */
static bool is_better_name(const struct static_variable *a, const struct static_variable *b)
{
    if (!a->entry != !b->entry)
        return a->entry;
    return strspn(a->name, "_") < strspn(b->name, "_");
}

static bool has_better_alias(const GArray *all, const struct static_variable *variable)
{
    enum { MAX_ALIASES = 16 };
    size_t first = addresses_below(all, variable->addr);
    for (size_t i = first; i < all->len && i < first + MAX_ALIASES; i++) {
        const struct static_variable *other = &g_array_index(all, struct static_variable, i);
        if (other->addr == variable->addr && other->size_bytes == variable->size_bytes &&
            (is_better_name(other, variable) ||
             (other < variable && !is_better_name(variable, other))))
            return true;
    }
    return false;
}

static struct audit_entry *add_to_audit(struct inventory *inventory,
                                        const struct audit_entry *entry)
{
    struct audit_entry *added = audit_add(inventory->audit, entry);
    if (inventory->module->role == MODULE_CONTEXT)
        g_hash_table_add(inventory->unwanted, added);
    return added;
}

static struct audit_entry *add_entry(struct inventory *inventory,
                                     const struct static_variable *variable)
{
    enum audit_class class = classify_variable(inventory->linkage, variable);
    struct audit_entry entry = {
        .name = variable->name,
        .symbol = variable->symbol,
        .file = variable->declaration.file,
        .line = variable->declaration.line,
        .type = variable->type_name,
        .origin = binary_path(variable->binary),
        .size_bytes = (int64_t)MIN(MAX(variable->size_bytes, variable->type.size_bytes), INT64_MAX),
        .class = class,
        .is_from_toolchain = classify_is_from_toolchain(variable, class),
        .is_from_library = inventory->module->role != MODULE_NAMED,
    };
    if (class == AUDIT_CONSTANT && variable->type_name && !variable->type.is_const)
        entry.remark = "not declared const, but the compiler saw that nothing writes it";
    return add_to_audit(inventory, &entry);
}

static void add_variables(struct inventory *inventory, const GArray *all)
{
    const struct linkage *linkage = inventory->linkage;
    for (guint i = 0; i < all->len; i++) {
        const struct static_variable *variable = &g_array_index(all, struct static_variable, i);
        /* Two constants with equal values may share an address, and are still two. */
        bool is_fixed = linkage_role_at(linkage, variable->addr) != SECTION_WRITABLE;
        if (!is_fixed && has_better_alias(all, variable))
            continue;
        struct audit_entry *entry = g_hash_table_lookup(inventory->pieces, variable->entry);
        if (!entry)
            entry = add_entry(inventory, variable);
        else if (!is_fixed)
            entry->class = classify_variable(linkage, variable);
        if (variable->entry)
            g_hash_table_insert(inventory->pieces, (void *)variable->entry, entry);
        if (interner_find(&linkage->copies, variable->addr, &(uint32_t){ 0 }))
            g_ptr_array_add(inventory->foreign, entry);
        struct write_target target = { variable->addr, variable->size_bytes, entry };
        if (!is_fixed)
            g_array_append_val(inventory->targets, target);
        else if (!variable->type.is_number)
            g_array_append_val(inventory->fixed, target);
    }
}

static void add_imports(struct inventory *inventory)
{
    const struct linkage *linkage = inventory->linkage;
    for (guint i = 0; i < linkage->imports->len; i++) {
        const char *symbol = linkage->imports->pdata[i];
        g_autofree char *name = variable_name(symbol);
        uint64_t addr = linkage->imports_addr + (uint64_t)i * LINKAGE_IMPORT_BYTES;
        bool is_tls = interner_find(&linkage->thread_local_imports, addr, &(uint32_t){ 0 });
        struct audit_entry import = {
            .name = name,
            .symbol = symbol,
            .size_bytes = AUDIT_UNKNOWN,
            .class = is_tls ? AUDIT_THREAD_LOCAL : AUDIT_MUTABLE,
            .is_from_library = inventory->module->role != MODULE_NAMED,
        };
        struct audit_entry *entry = add_to_audit(inventory, &import);
        struct write_target target = { addr, LINKAGE_IMPORT_BYTES, entry };
        g_array_append_val(inventory->targets, target);
        g_ptr_array_add(inventory->foreign, entry);
    }
}

static uint64_t addr_of(const unaligned_symbol *symbol)
{
    return symbol->st_value + (ELF64_ST_TYPE(symbol->st_info) == STT_TLS ? LINKAGE_TLS_ADDR : 0);
}

/* If the loader binds `name` to another module's variable, the target at `addr` stands for that
 * one from now on. */
static void bind_variable(struct inventory *inventories, struct inventory *user, const char *name,
                          uint64_t addr)
{
    const unaligned_symbol *symbol = NULL;
    const struct linked_module *owner = module_set_resolve(user->module, name, &symbol);
    struct write_target *ours = (struct write_target *)targets_at(user->targets, addr);
    if (!ours || !owner || owner == user->module)
        return;
    const struct write_target *theirs =
        targets_at(inventories[owner->number].targets, addr_of(symbol));
    if (!theirs || theirs->entry == ours->entry ||
        g_hash_table_contains(user->unwanted, theirs->entry))
        return;
    g_hash_table_add(user->unwanted, ours->entry);
    g_ptr_array_remove(user->foreign, ours->entry);
    ours->entry = theirs->entry;
}

/* A module may import a variable, hold a copy of it, or define it too, as with the static of an
 * inline function. In each case the process has only one. */
static void bind_variables(struct inventory *inventories, struct inventory *user)
{
    const struct linkage *linkage = user->linkage;
    if (!linkage->is_linked)
        return;
    for (guint i = 0; i < linkage->imports->len; i++)
        bind_variable(inventories, user, linkage->imports->pdata[i],
                      linkage->imports_addr + (uint64_t)i * LINKAGE_IMPORT_BYTES);
    const struct symbol_table *table = symbol_table_dynamic(module_binary(user->module));
    for (size_t i = 0; i < table->count; i++) {
        const char *name = symbol_table_name(table, i);
        if (name && table->entries[i].st_shndx != SHN_UNDEF && table->entries[i].st_size > 0)
            bind_variable(inventories, user, name, addr_of(&table->entries[i]));
    }
}

/* A variable of a module that is not audited is listed only if this module writes it. */
static void mark_foreign(struct inventory *inventory)
{
    for (guint i = 0; i < inventory->foreign->len; i++) {
        struct audit_entry *entry = inventory->foreign->pdata[i];
        entry->remark = "defined elsewhere";
        entry->is_from_toolchain = true;
        for (guint j = 0; j < entry->writers->len; j++) {
            if (audit_writer(entry, j)->only_takes_address)
                continue;
            entry->is_from_toolchain = g_str_has_prefix(entry->name, "std::");
            entry->origin = audit_writer(entry, j)->origin;
        }
        if (!entry->origin)
            g_hash_table_add(inventory->unwanted, entry);
    }
}

static void remark_on(struct audit *audit, struct audit_entry *entry, const char *words,
                      const struct audit_entry *other)
{
    g_autofree char *remark = g_strconcat(words, other->name, NULL);
    if (!entry->remark)
        entry->remark = audit_string(audit, remark);
}

/* A constant that holds a variable's address is a way to write that variable, so it becomes a
 * reference. Both get a remark that names the other. */
static void follow_pointers(struct inventory *inventory)
{
    const struct linkage *linkage = inventory->linkage;
    for (guint i = 0; i < linkage->pointers->len; i++) {
        const struct linkage_pointer *pointer =
            &g_array_index(linkage->pointers, struct linkage_pointer, i);
        const struct write_target *target = targets_at(inventory->targets, pointer->target);
        if (!target || !target->entry->origin || target->entry->is_from_toolchain ||
            target->entry->class == AUDIT_CONSTANT)
            continue;
        const struct write_target *fixed = targets_at(inventory->fixed, pointer->addr);
        const struct write_target *holder =
            fixed ? fixed : targets_at(inventory->targets, pointer->addr);
        /* In a program at a fixed address, pointers are guessed from their values, and a table of
         * numbers yields many false ones. So we trust only a pointer to a variable's start. */
        bool is_doubtful =
            linkage->is_linked && linkage->has_fixed_addresses && pointer->target != target->addr;
        if (!holder || holder == target || holder->entry->is_from_toolchain || is_doubtful)
            continue;
        remark_on(inventory->audit, target->entry, "its address is in ", holder->entry);
        if (fixed) {
            fixed->entry->class = AUDIT_REFERENCE;
            remark_on(inventory->audit, fixed->entry, "points to ", target->entry);
        }
    }
}

/* A const object can still be written, through its mutable members. */
static void demote_written_constants(const GArray *targets)
{
    for (guint i = 0; i < targets->len; i++) {
        struct audit_entry *entry = g_array_index(targets, struct write_target, i).entry;
        if (entry->class == AUDIT_CONSTANT && audit_concern(entry) == CONCERN_UNPROTECTED) {
            entry->class = AUDIT_MUTABLE;
            entry->remark = "declared const, but written";
        }
    }
}

/* The paths of the files whose variables are not fully known, for one note on each kind. */
struct gaps {
    GPtrArray *stripped, *without_debug_data;
};

static void find_gaps(const struct inventory *inventory, struct gaps *gaps)
{
    const GPtrArray *binaries = inventory->linkage->binaries;
    bool is_stripped = inventory->variables->is_stripped;
    if (is_stripped)
        g_ptr_array_add(gaps->stripped, (char *)binary_path(binaries->pdata[0]));
    for (guint i = 0; i < binaries->len; i++) {
        struct binary *binary = binaries->pdata[i];
        if (source_problem(binary))
            audit_note(inventory->audit, "%s: %s.", binary_path(binary), source_problem(binary));
        else if (!is_stripped && !debug_data_of(binary))
            g_ptr_array_add(gaps->without_debug_data, (char *)binary_path(binary));
    }
}

/* As in "prog, libz.so.1 and libcsv.so". Paths after the first lose their folders. */
static char *list_files(const GPtrArray *paths)
{
    enum { MAX_NAMED = 6 };
    GString *text = g_string_new(paths->pdata[0]);
    for (guint i = 1; i < MIN(paths->len, MAX_NAMED); i++) {
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        g_string_append_printf(text, "%s%s", i + 1 == paths->len ? " and " : ", ", name);
    }
    if (paths->len > MAX_NAMED)
        g_string_append_printf(text, " and %u more", paths->len - MAX_NAMED);
    return g_string_free(text, false);
}

static void note_gaps(struct gaps gaps, struct audit *audit)
{
    if (gaps.stripped->len > 0) {
        g_autofree char *files = list_files(gaps.stripped);
        audit_note(audit,
                   "%s %s stripped, so only exported variables are listed. Run the audit before "
                   "stripping, or install the debug package.",
                   files, gaps.stripped->len == 1 ? "is" : "are");
    }
    if (gaps.without_debug_data->len > 0) {
        g_autofree char *files = list_files(gaps.without_debug_data);
        audit_note(audit,
                   "%s %s no debug data: lines and types are unknown, and atomics are classed as "
                   "mutable. Build with -g.",
                   files, gaps.without_debug_data->len == 1 ? "has" : "have");
    }
}

static struct inventory list_variables(const struct linked_module *module, GHashTable *unwanted,
                                       struct audit *audit)
{
    struct inventory inventory = {
        .module = module,
        .variables = variables_read(module->linkage),
        .linkage = module->linkage,
        .audit = audit,
        .targets = g_array_new(false, false, sizeof(struct write_target)),
        .fixed = g_array_new(false, false, sizeof(struct write_target)),
        .pieces = g_hash_table_new(NULL, NULL),
        .foreign = g_ptr_array_new(),
        .unwanted = unwanted,
    };
    add_variables(&inventory, inventory.variables->all);
    add_imports(&inventory);
    addresses_sort(inventory.targets);
    return inventory;
}

static void inventory_clear(struct inventory *inventory)
{
    variables_free(inventory->variables);
    g_array_unref(inventory->targets);
    g_array_unref(inventory->fixed);
    g_hash_table_unref(inventory->pieces);
    g_ptr_array_unref(inventory->foreign);
}

/* Returns false if tare cannot decode this processor's code. */
static bool find_writers(const struct module_set *set, const struct inventory *inventories,
                         struct runners *runners, struct audit *audit)
{
    g_autoptr(GPtrArray) graphs = g_ptr_array_new_with_free_func((GDestroyNotify)call_graph_free);
    g_autoptr(GArray) searched = g_array_new(false, false, sizeof(struct searched_module));
    for (guint i = 0; i < set->modules->len; i++) {
        struct call_graph *graph = call_scan(inventories[i].linkage);
        if (!graph)
            return false;
        enum module_role role = inventories[i].module->role;
        struct searched_module module = { graph, inventories[i].targets, role == MODULE_NAMED,
                                          role != MODULE_CONTEXT };
        g_ptr_array_add(graphs, graph);
        g_array_append_val(searched, module);
    }
    g_autoptr(GPtrArray) routines = graph_link(set, graphs);
    g_autoptr(GArray) unprotected = writers_find(searched, routines, audit);
    if (runners)
        call_paths_refine(unprotected, routines, runners);
    return true;
}

static bool is_unwanted(const struct audit_entry *entry, void *unwanted)
{
    return g_hash_table_contains(unwanted, entry);
}

void native_audit(const struct module_set *set, struct runners *runners, struct audit *audit)
{
    guint count = set->modules->len;
    g_autoptr(GHashTable) unwanted = g_hash_table_new(NULL, NULL);
    g_autofree struct inventory *inventories = g_new0(struct inventory, count);
    for (guint i = 0; i < count; i++)
        inventories[i] = list_variables(set->modules->pdata[i], unwanted, audit);
    for (guint i = 0; i < count; i++)
        bind_variables(inventories, &inventories[i]);
    bool has_writers = find_writers(set, inventories, runners, audit);
    if (!has_writers)
        audit_note(audit,
                   "The writers are unknown, because tare can find them only in x86-64 code.");
    g_autoptr(GPtrArray) stripped = g_ptr_array_new();
    g_autoptr(GPtrArray) without_debug_data = g_ptr_array_new();
    struct gaps gaps = { stripped, without_debug_data };
    for (struct inventory *inventory = inventories; inventory < inventories + count; inventory++) {
        for (guint i = 0; !has_writers && i < inventory->targets->len; i++)
            g_array_index(inventory->targets, struct write_target, i).entry->has_unknown_writers =
                true;
        demote_written_constants(inventory->targets);
        follow_pointers(inventory);
        mark_foreign(inventory);
        if (inventory->module->role != MODULE_CONTEXT)
            find_gaps(inventory, &gaps);
        inventory_clear(inventory);
    }
    note_gaps(gaps, audit);
    audit_drop(audit, is_unwanted, unwanted);
}
