/* We scan each method once, in the order of its instructions, and record a site for each store to a
 * field, each change to a static field's object, and each call that matters. Synthetic accessors
 * are studied first, so that a call to one can be recorded as the access that it stands for. What
 * callers provide is worked out later, on demand. */
#include "statics/jvm/uses.h"

#include "statics/jvm/known_classes.h"

enum { MAX_CALLER_DEPTH = 16 };

/* What one method has so far done with a static field. */
struct reading {
    /* The range of instructions that run if the latest test found the field null. */
    unsigned null_start, null_end;
    bool is_tested_unguarded;
};

struct scan {
    struct jvm_program *program;
    struct jvm_uses *uses;
    const struct jvm_member *method;
    const struct bytecode *code;
    const struct operands *operands;
    const uint8_t *guards;
    GHashTable *readings; /* Maps a field to its reading. */
};

struct jvm_use *jvm_uses_of(const struct jvm_uses *uses, const struct jvm_member *member)
{
    return &uses->all[member->number];
}

static void add_site(struct jvm_site **sites, struct jvm_site site)
{
    site.next = *sites;
    *sites = g_memdup2(&site, sizeof site);
}

static void free_sites(struct jvm_site *sites)
{
    for (struct jvm_site *next = NULL; sites; sites = next) {
        next = sites->next;
        g_free(sites);
    }
}

static struct jvm_site site_of(const struct scan *scan, const struct jvm_instruction *instruction)
{
    return (struct jvm_site){ .method = scan->method,
                              .pc = instruction->pc,
                              .line = class_file_line_at(scan->code->method, instruction->pc),
                              .guard = scan->guards[instruction - scan->code->instructions] };
}

/* Before Java 11, and in Kotlin, nested classes reach private members through these. */
static bool is_accessor(const struct class_member *method)
{
    return method->flags & ACCESS_SYNTHETIC && method->flags & ACCESS_STATIC &&
           g_str_has_prefix(method->name, "access$");
}

/* The static field that an instruction reads, or NULL. */
static const struct jvm_member *field_read_by(const struct scan *scan,
                                              const struct jvm_instruction *instruction)
{
    if (instruction->opcode != OP_GETSTATIC && instruction->opcode != OP_INVOKESTATIC)
        return NULL;
    const struct jvm_member *member = jvm_program_resolve(scan->program, instruction->constant);
    return member && instruction->opcode == OP_INVOKESTATIC ? jvm_uses_of(scan->uses, member)->gets
                                                            : member;
}

/* Returns the static field that a value may have come from, or NULL. An element of an array of
 * arrays counts as the outer array. */
static const struct jvm_member *field_behind(const struct scan *scan, struct value_sources sources)
{
    for (int rows = 0; rows < 4 && sources.count == 1 && sources.all[0]->opcode == OP_AALOAD;
         rows++)
        sources = operands_first(scan->operands, sources.all[0]);
    const struct jvm_member *field = NULL;
    for (unsigned i = 0; i < sources.count && !field; i++)
        field = field_read_by(scan, sources.all[i]);
    return field;
}

static bool is_only(struct value_sources sources, enum opcode opcode)
{
    return sources.count == 1 && sources.all[0]->opcode == opcode;
}

static void see_read(struct scan *scan, const struct jvm_member *field)
{
    if (field && !g_hash_table_contains(scan->readings, field))
        g_hash_table_insert(scan->readings, (void *)field, g_new0(struct reading, 1));
}

/* Notes a test of a static field against null, to recognise lazy initialisation. */
static void see_comparison(struct scan *scan, const struct jvm_instruction *jump)
{
    struct value_sources tested = operands_at(scan->operands, jump, 0);
    if (jump->pops == 2 && is_only(tested, OP_ACONST_NULL))
        tested = operands_first(scan->operands, jump);
    else if (jump->pops == 2 && !is_only(operands_first(scan->operands, jump), OP_ACONST_NULL))
        return;
    struct reading *reading = is_only(tested, OP_AALOAD)
                                  ? NULL
                                  : g_hash_table_lookup(scan->readings, field_behind(scan, tested));
    unsigned here = jump - scan->code->instructions, target = bytecode_target(scan->code, jump, 0);
    if (!reading || target <= here)
        return;
    if (jump->opcode == OP_IFNONNULL || jump->opcode == OP_IF_ACMPNE) {
        reading->null_start = here;
        reading->null_end = target;
    } else if (!bytecode_falls_through(&scan->code->instructions[target - 1])) {
        reading->null_start = target;
        reading->null_end = scan->code->count;
    } else {
        return;
    }
    reading->is_tested_unguarded |= scan->guards[here] == GUARD_NONE;
}

static bool initialises(const struct jvm_member *method, const struct jvm_member *field)
{
    return jvm_member_is(method, field->declared->flags & ACCESS_STATIC ? "<clinit>" : "<init>") &&
           g_str_equal(method->class->file->name, field->class->file->name);
}

/* A class file gives no line for a field, so we use the first line of the statement that
 * initialises it. */
static unsigned top_line(const struct scan *scan, const struct jvm_instruction *store)
{
    unsigned line = UINT_MAX;
    for (const struct jvm_instruction *at =
             &scan->code->instructions[operands_statement(scan->operands, store)];
         at <= store; at++)
        line = MIN(line, class_file_line_at(scan->code->method, at->pc));
    return line;
}

static void see_store(struct scan *scan, const struct jvm_instruction *store,
                      const struct jvm_member *field)
{
    struct jvm_use *use = jvm_uses_of(scan->uses, field);
    struct jvm_site site = site_of(scan, store);
    const struct reading *reading = g_hash_table_lookup(scan->readings, field);
    unsigned here = store - scan->code->instructions;
    if (reading) {
        struct value_sources value = operands_at(scan->operands, store, 0);
        site.follows_read = true;
        site.is_lazy = here >= reading->null_start && here < reading->null_end &&
                       !is_only(value, OP_ACONST_NULL) && !is_only(value, OP_PARAMETER);
        site.is_double_checked = site.is_lazy && site.guard && reading->is_tested_unguarded;
    }
    if (!initialises(scan->method, field)) {
        add_site(&use->writes, site);
        return;
    }
    if (store->opcode == OP_PUTSTATIC)
        site.line = top_line(scan, store);
    add_site(&use->initialisers, site);
}

static void see_change(struct scan *scan, const struct jvm_instruction *change, unsigned depth)
{
    const struct jvm_member *field = field_behind(scan, operands_at(scan->operands, change, depth));
    if (field && !initialises(scan->method, field))
        add_site(&jvm_uses_of(scan->uses, field)->changes, site_of(scan, change));
}

/* Whether the input holds all its callers: it is private, or static and private to its package. */
static bool has_known_callers(const struct class_member *method)
{
    return method->flags & ACCESS_PRIVATE || is_accessor(method) ||
           (method->flags & (ACCESS_STATIC | ACCESS_PUBLIC | ACCESS_PROTECTED)) == ACCESS_STATIC;
}

static void see_object_call(struct scan *scan, const struct jvm_instruction *call,
                            const struct jvm_member *callee)
{
    const struct jvm_member *field = field_behind(scan, operands_first(scan->operands, call));
    if (!field || initialises(scan->method, field))
        return;
    struct jvm_site site = site_of(scan, call);
    site.callee = callee;
    add_site(&jvm_uses_of(scan->uses, field)->object_calls, site);
}

static void see_call(struct scan *scan, const struct jvm_instruction *call)
{
    int changed = jvm_changed_operand(call->constant, call->opcode == OP_INVOKESTATIC);
    if (changed >= 0 && changed < call->pops)
        see_change(scan, call, call->pops - 1 - changed);
    const struct jvm_member *callee = jvm_program_resolve(scan->program, call->constant);
    if (!callee)
        return;
    struct jvm_use *use = jvm_uses_of(scan->uses, callee);
    if (call->opcode != OP_INVOKESTATIC)
        see_object_call(scan, call, callee);
    if (has_known_callers(callee->declared))
        add_site(&use->calls, site_of(scan, call));
    see_read(scan, use->gets);
    if (use->sets)
        see_store(scan, call, use->sets);
}

static void see(struct scan *scan, const struct jvm_instruction *instruction)
{
    const struct jvm_member *field = NULL;
    switch (instruction->opcode) {
    case OP_GETSTATIC:
        see_read(scan, field_read_by(scan, instruction));
        break;
    case OP_PUTSTATIC:
        if ((field = jvm_program_resolve(scan->program, instruction->constant)))
            see_store(scan, instruction, field);
        else if (scan->uses->outside_store_count++ == 0)
            scan->uses->first_outside_store = instruction->constant;
        break;
    case OP_PUTFIELD:
        if ((field = jvm_program_resolve(scan->program, instruction->constant)))
            see_store(scan, instruction, field);
        see_change(scan, instruction, instruction->pops - 1);
        break;
    case OP_IASTORE ... OP_SASTORE:
        see_change(scan, instruction, instruction->pops - 1);
        break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        see_call(scan, instruction);
        break;
    case OP_IF_ACMPEQ ... OP_IF_ACMPNE:
    case OP_IFNULL ... OP_IFNONNULL:
        see_comparison(scan, instruction);
        break;
    case OP_MONITORENTER:
        if ((field = field_behind(scan, operands_first(scan->operands, instruction))))
            jvm_uses_of(scan->uses, field)->is_monitor = true;
        break;
    default:
        break;
    }
}

static void scan_method(struct scan *scan)
{
    struct jvm_use *use = jvm_uses_of(scan->uses, scan->method);
    if (use->sets && use->calls)
        return; /* This accessor's store has been recorded at its callers. */
    g_autoptr(Operands) operands = operands_trace(scan->code);
    g_autofree uint8_t *guards = jvm_guards_find(scan->code, operands);
    scan->operands = operands;
    scan->guards = guards;
    g_hash_table_remove_all(scan->readings);
    for (unsigned i = 0; i < scan->code->count; i++)
        see(scan, &scan->code->instructions[i]);
    scan->operands = NULL;
    scan->guards = NULL;
}

static void study_accessor(struct scan *scan)
{
    struct jvm_use *use = jvm_uses_of(scan->uses, scan->method);
    const struct jvm_member *gets = NULL, *sets = NULL;
    for (unsigned i = 0; i < scan->code->count; i++) {
        const struct jvm_instruction *instruction = &scan->code->instructions[i];
        if (instruction->opcode == OP_GETSTATIC)
            gets = jvm_program_resolve(scan->program, instruction->constant);
        if (instruction->opcode != OP_PUTSTATIC)
            continue;
        if (sets || !(sets = jvm_program_resolve(scan->program, instruction->constant)))
            return; /* It does more than an accessor would, so it stays a method like any other. */
    }
    use->gets = gets;
    use->sets = sets;
}

static bool visit_methods(struct scan *scan, bool accessors, void (*visit)(struct scan *),
                          GError **err)
{
    for (unsigned c = 0; c < scan->program->classes->len; c++) {
        const struct jvm_class *class = scan->program->classes->pdata[c];
        for (unsigned m = 0; m < class->file->method_count; m++) {
            const struct class_member *declared = &class->file->methods[m];
            if (!declared->code || is_accessor(declared) != accessors)
                continue;
            g_autoptr(Bytecode) code = bytecode_read(class->file, declared, err);
            if (!code) {
                g_prefix_error(err, "cannot read the class file %s: ", class->origin);
                return false;
            }
            scan->method = &class->methods[m];
            scan->code = code;
            visit(scan);
        }
    }
    return true;
}

static void find_handles(struct jvm_program *program, struct jvm_uses *uses)
{
    for (unsigned c = 0; c < program->classes->len; c++) {
        const struct class_file *file = ((struct jvm_class *)program->classes->pdata[c])->file;
        for (unsigned i = 0; i < file->constant_count; i++) {
            const struct class_constant *constant = &file->constants[i];
            const struct jvm_member *method =
                constant->has_handle && constant->kind == CONSTANT_METHOD
                    ? jvm_program_resolve(program, constant)
                    : NULL;
            if (method)
                jvm_uses_of(uses, method)->has_handle = true;
        }
    }
}

struct jvm_uses *jvm_uses_find(struct jvm_program *program, GError **err)
{
    g_autoptr(JvmUses) uses = g_new0(struct jvm_uses, 1);
    uses->count = jvm_program_member_count(program);
    uses->all = g_new0(struct jvm_use, uses->count);
    g_autoptr(GHashTable) readings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct scan scan = { .program = program, .uses = uses, .readings = readings };
    find_handles(program, uses);
    if (!visit_methods(&scan, true, study_accessor, err) ||
        !visit_methods(&scan, false, scan_method, err) ||
        !visit_methods(&scan, true, scan_method, err))
        return NULL;
    return g_steal_pointer(&uses);
}

void jvm_uses_free(struct jvm_uses *uses)
{
    for (unsigned i = 0; i < uses->count; i++) {
        free_sites(uses->all[i].initialisers);
        free_sites(uses->all[i].writes);
        free_sites(uses->all[i].changes);
        free_sites(uses->all[i].object_calls);
        free_sites(uses->all[i].calls);
    }
    g_free(uses->all);
    g_free(uses);
}

static struct jvm_context context_at(struct jvm_uses *uses, const struct jvm_site *site,
                                     unsigned depth)
{
    struct jvm_use *use = jvm_uses_of(uses, site->method);
    if (!use->has_context && use->calls && !use->has_handle && depth < MAX_CALLER_DEPTH) {
        /* Set first, so that methods which call each other get no protection. */
        use->has_context = true;
        struct jvm_context all = { GUARD_SHARED, true };
        for (const struct jvm_site *call = use->calls; call; call = call->next) {
            if (call->method->number == site->method->number)
                continue;
            struct jvm_context one = context_at(uses, call, depth + 1);
            all.guard = one.is_startup ? all.guard : MIN(all.guard, one.guard);
            all.is_startup &= one.is_startup;
        }
        use->context =
            (struct jvm_context){ all.is_startup ? GUARD_NONE : all.guard, all.is_startup };
    }
    return (struct jvm_context){ MAX(site->guard, use->context.guard),
                                 use->context.is_startup ||
                                     jvm_member_is(site->method, "<clinit>") };
}

struct jvm_context jvm_uses_context(struct jvm_uses *uses, const struct jvm_site *site)
{
    return context_at(uses, site, 0);
}
