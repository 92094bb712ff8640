#include "statics/native.h"

#include "binary/addresses.h"
#include "binary/debug_data.h"
#include "statics/classes.h"
#include "statics/writers.h"

struct survey {
    const struct linkage *linkage;
    struct audit *audit;
    GArray *targets;    /* What code could write. */
    GArray *fixed;      /* Targets too: what it could not. */
    GHashTable *pieces; /* From a debug entry to the entry of the audit. */
    GPtrArray *foreign; /* The entries for variables of other modules. */
};

/* People know environ rather than __environ. */
static bool is_better_name(const struct variable *a, const struct variable *b)
{
    if (!a->entry != !b->entry)
        return a->entry;
    return strspn(a->name, "_") < strspn(b->name, "_");
}

static bool has_better_alias(const GArray *all, const struct variable *variable)
{
    enum { MAX_ALIASES = 16 };
    size_t first = addresses_below(all, variable->addr);
    for (size_t i = first; i < all->len && i < first + MAX_ALIASES; i++) {
        const struct variable *other = &g_array_index(all, struct variable, i);
        if (other->addr == variable->addr && other->size_bytes == variable->size_bytes &&
            (is_better_name(other, variable) ||
             (other < variable && !is_better_name(variable, other))))
            return true;
    }
    return false;
}

static struct audit_entry *add_entry(struct survey *survey, const struct variable *variable)
{
    enum audit_class class = classes_judge(survey->linkage, variable);
    struct audit_entry entry = {
        .name = variable->name,
        .symbol = variable->symbol,
        .file = variable->place.file,
        .line = variable->place.line,
        .type = variable->type_name,
        .origin = binary_path(variable->binary),
        .size_bytes = (int64_t)MIN(MAX(variable->size_bytes, variable->type.size_bytes), INT64_MAX),
        .class = class,
        .is_toolchains = classes_is_toolchains(variable, class),
    };
    if (class == AUDIT_CONSTANT && variable->type_name && !variable->type.is_const)
        entry.remark = "not declared const, but the compiler saw that nothing writes it";
    return audit_add(survey->audit, &entry);
}

static void add_variables(struct survey *survey, const GArray *all)
{
    const struct linkage *linkage = survey->linkage;
    for (guint i = 0; i < all->len; i++) {
        const struct variable *variable = &g_array_index(all, struct variable, i);
        /* Equal constants may share an address and still be two. */
        bool is_fixed = linkage_role_at(linkage, variable->addr) != SECTION_WRITABLE;
        if (!is_fixed && has_better_alias(all, variable))
            continue;
        struct audit_entry *entry = g_hash_table_lookup(survey->pieces, variable->entry);
        if (!entry)
            entry = add_entry(survey, variable);
        else if (!is_fixed)
            entry->class = classes_judge(linkage, variable);
        if (variable->entry)
            g_hash_table_insert(survey->pieces, (void *)variable->entry, entry);
        if (index_find(&linkage->copies, variable->addr, &(uint32_t){ 0 }))
            g_ptr_array_add(survey->foreign, entry);
        struct target target = { variable->addr, variable->size_bytes, entry };
        if (!is_fixed)
            g_array_append_val(survey->targets, target);
        else if (!variable->type.is_number)
            g_array_append_val(survey->fixed, target);
    }
}

static void add_imports(struct survey *survey)
{
    const struct linkage *linkage = survey->linkage;
    for (guint i = 0; i < linkage->imports->len; i++) {
        const char *symbol = linkage->imports->pdata[i];
        g_autofree char *name = variable_name(symbol);
        uint64_t addr = linkage->imports_addr + (uint64_t)i * LINKAGE_IMPORT_BYTES;
        bool is_tls = index_find(&linkage->thread_local_imports, addr, &(uint32_t){ 0 });
        struct audit_entry import = {
            .name = name,
            .symbol = symbol,
            .size_bytes = AUDIT_UNKNOWN,
            .class = is_tls ? AUDIT_THREAD_LOCAL : AUDIT_MUTABLE,
        };
        struct audit_entry *entry = audit_add(survey->audit, &import);
        struct target target = { addr, LINKAGE_IMPORT_BYTES, entry };
        g_array_append_val(survey->targets, target);
        g_ptr_array_add(survey->foreign, entry);
    }
}

static bool is_unwritten_import(const struct audit_entry *entry, G_GNUC_UNUSED void *data)
{
    return !entry->origin && entry->symbol;
}

/* Another module's variable is part of this one's state only if this one writes it. */
static void settle_foreign(struct survey *survey)
{
    for (guint i = 0; i < survey->foreign->len; i++) {
        struct audit_entry *entry = survey->foreign->pdata[i];
        entry->remark = "defined elsewhere";
        entry->is_toolchains = true;
        for (guint j = 0; j < entry->writers->len; j++) {
            if (audit_writer(entry, j)->only_takes_address)
                continue;
            entry->is_toolchains = g_str_has_prefix(entry->name, "std::");
            entry->origin = audit_writer(entry, j)->origin;
        }
    }
    audit_drop(survey->audit, is_unwritten_import, NULL);
}

static void remark_on(struct audit *audit, struct audit_entry *entry, const char *words,
                      const struct audit_entry *other)
{
    g_autofree char *remark = g_strconcat(words, other->name, NULL);
    if (!entry->remark)
        entry->remark = audit_string(audit, remark);
}

/* A constant that holds the address of a variable is a way to write it. */
static void follow_pointers(struct survey *survey)
{
    const struct linkage *linkage = survey->linkage;
    for (guint i = 0; i < linkage->pointers->len; i++) {
        const struct linkage_pointer *pointer =
            &g_array_index(linkage->pointers, struct linkage_pointer, i);
        const struct target *target = targets_at(survey->targets, pointer->target);
        if (!target || !target->entry->origin || target->entry->is_toolchains ||
            target->entry->class == AUDIT_CONSTANT)
            continue;
        const struct target *fixed = targets_at(survey->fixed, pointer->addr);
        const struct target *holder = fixed ? fixed : targets_at(survey->targets, pointer->addr);
        /* At a fixed address, pointers are guesses, and a table of numbers has many. */
        bool is_doubtful =
            linkage->is_linked && linkage->has_fixed_addresses && pointer->target != target->addr;
        if (!holder || holder == target || holder->entry->is_toolchains || is_doubtful)
            continue;
        remark_on(survey->audit, target->entry, "its address is in ", holder->entry);
        if (fixed) {
            fixed->entry->class = AUDIT_REFERENCE;
            remark_on(survey->audit, fixed->entry, "points to ", target->entry);
        }
    }
}

/* A const object's mutable members can be written all the same. */
static void demote_written_constants(const GArray *targets)
{
    for (guint i = 0; i < targets->len; i++) {
        struct audit_entry *entry = g_array_index(targets, struct target, i).entry;
        if (entry->class == AUDIT_CONSTANT && audit_concern(entry) == CONCERN_UNPROTECTED) {
            entry->class = AUDIT_MUTABLE;
            entry->remark = "declared const, but written";
        }
    }
}

static void note_gaps(const struct linkage *linkage, const struct variables *variables,
                      struct audit *audit)
{
    guint bare_count = 0;
    const char *bare = NULL;
    for (guint i = 0; i < linkage->binaries->len; i++) {
        struct binary *binary = linkage->binaries->pdata[i];
        if (source_problem(binary)) {
            audit_note(audit, "%s: %s.", binary_path(binary), source_problem(binary));
        } else if (!debug_data_of(binary) && bare_count++ == 0) {
            bare = binary_path(binary);
        }
    }
    if (variables->is_stripped)
        audit_note(audit,
                   "%s is stripped, so only the variables that it exports are listed. Audit "
                   "it before stripping, or install its debug package.",
                   binary_path(linkage->binaries->pdata[0]));
    else if (bare_count == 1)
        audit_note(audit,
                   "%s has no debug data: lines and types are unknown, and atomics are "
                   "classed as mutable. Build it with -g.",
                   bare);
    else if (bare_count > 1)
        audit_note(audit,
                   "%s and %u more have no debug data: lines and types are unknown, and "
                   "atomics are classed as mutable. Build them with -g.",
                   bare, bare_count - 1);
}

void native_audit(const struct linkage *linkage, struct audit *audit)
{
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(struct target));
    g_autoptr(GArray) fixed = g_array_new(false, false, sizeof(struct target));
    g_autoptr(GHashTable) pieces = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) foreign = g_ptr_array_new();
    struct survey survey = { linkage, audit, targets, fixed, pieces, foreign };
    g_autoptr(Variables) variables = variables_read(linkage);
    add_variables(&survey, variables->all);
    add_imports(&survey);
    addresses_sort(targets);

    g_autoptr(Code) code = code_read(linkage);
    if (code) {
        writers_find(code, targets, audit);
        writers_find_in_libc(code, audit);
    } else {
        audit_note(audit,
                   "Finding who writes a variable needs x86-64 for now, so writers are unknown.");
        for (guint i = 0; i < targets->len; i++)
            g_array_index(targets, struct target, i).entry->has_unknown_writers = true;
    }
    demote_written_constants(targets);
    follow_pointers(&survey);
    settle_foreign(&survey);
    note_gaps(linkage, variables, audit);
}
