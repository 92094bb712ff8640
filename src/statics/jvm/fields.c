#include "statics/jvm/fields.h"

#include "statics/jvm/java_text.h"
#include "statics/jvm/mutators.h"

#include <string.h>

static const struct {
    enum audit_class class;
    const char *remark;
} natures[] = {
    [NATURE_UNKNOWN] = { .class = AUDIT_REFERENCE, .remark = "not known to be immutable" },
    [NATURE_IMMUTABLE] = { .class = AUDIT_CONSTANT },
    [NATURE_UNMODIFIABLE] = { .class = AUDIT_CONSTANT, .remark = "unmodifiable" },
    [NATURE_THREAD_LOCAL] = { .class = AUDIT_THREAD_LOCAL },
    [NATURE_LOCK] = { .class = AUDIT_LOCK },
    [NATURE_ATOMIC] = { .class = AUDIT_ATOMIC },
    [NATURE_CONCURRENT] = { .class = AUDIT_ATOMIC, .remark = "concurrent" },
    [NATURE_SYNCHRONIZED] = { .class = AUDIT_REFERENCE,
                              .remark = "each call on it is thread-safe" },
    [NATURE_LOGGER] = { .class = AUDIT_REFERENCE, .remark = "logger" },
    [NATURE_COLLECTION] = { .class = AUDIT_REFERENCE, .remark = "mutable collection" },
    [NATURE_ARRAY] = { .class = AUDIT_REFERENCE, .remark = "array" },
    [NATURE_FORMAT] = { .class = AUDIT_REFERENCE,
                        .remark = "a format, which changes even as it formats or parses" },
    [NATURE_UNSAFE] = { .class = AUDIT_REFERENCE, .remark = "mutable object" },
};

struct auditor {
    struct audit *audit;
    struct jvm_uses *uses;
    struct jvm_judge *judge;
    GString *remark;
};

/* A summary of the assignments to a field, leaving out those of start-up code. */
struct write_pattern {
    bool is_written, is_lazy, is_double_checked, is_updated_unguarded;
    enum jvm_guard guard; /* The weakest lock under which it is assigned. */
};

static G_GNUC_PRINTF(2, 3) void remark(struct auditor *auditor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append(auditor->remark, auditor->remark->len ? "; " : "");
    g_string_append_vprintf(auditor->remark, format, arguments);
    va_end(arguments);
}

static struct write_pattern write_pattern_of(struct auditor *auditor, const struct jvm_use *use)
{
    struct write_pattern pattern = { .guard = GUARD_SHARED };
    for (const struct jvm_site *site = use->writes; site; site = site->next) {
        struct jvm_context context = jvm_uses_context(auditor->uses, site);
        if (context.is_startup)
            continue;
        pattern.is_written = true;
        pattern.is_lazy |= site->is_lazy;
        pattern.is_double_checked |= site->is_double_checked;
        pattern.is_updated_unguarded |= site->follows_read && context.guard != GUARD_SHARED;
        pattern.guard = MIN(pattern.guard, context.guard);
    }
    return pattern;
}

/* Adds a remark that names the least protected change to the field's contents. Returns whether all
 * changes are under a lock. */
static bool remark_on_changes(struct auditor *auditor, const struct jvm_member *field)
{
    const struct jvm_site *weakest = NULL;
    enum jvm_guard guard = GUARD_COUNT;
    unsigned count = 0;
    for (const struct jvm_site *site = jvm_uses_of(auditor->uses, field)->changes; site;
         site = site->next) {
        struct jvm_context context = jvm_uses_context(auditor->uses, site);
        count += !context.is_startup;
        if (!context.is_startup && context.guard <= guard) {
            weakest = site;
            guard = context.guard;
        }
    }
    if (!weakest)
        return true;
    g_autofree char *name = jvm_member_name(weakest->method);
    const char *source = weakest->method->class->file->source;
    remark(auditor, "contents changed%s by %s", guard == GUARD_SHARED ? " under a lock" : "", name);
    if (source && weakest->line)
        g_string_append_printf(auditor->remark, " (%s:%u)", source, weakest->line);
    if (count > 1)
        g_string_append_printf(auditor->remark, " and in %u more place%s", count - 1,
                               count > 2 ? "s" : "");
    return guard == GUARD_SHARED;
}

static enum audit_class classify_assignable(struct auditor *auditor, const struct jvm_member *field,
                                            bool is_volatile)
{
    const struct jvm_use *use = jvm_uses_of(auditor->uses, field);
    struct write_pattern pattern = write_pattern_of(auditor, use);
    if (pattern.is_lazy)
        remark(auditor, "lazy singleton%s",
               !pattern.is_double_checked ? ""
               : is_volatile              ? ", double-checked"
                                          : ", double-checked without volatile");
    if (is_volatile)
        remark(auditor, "volatile%s",
               pattern.is_updated_unguarded ? ", but read and then assigned without a lock" : "");
    if (pattern.is_written && pattern.guard == GUARD_SHARED)
        remark(auditor, "assigned only under a lock");
    else if (pattern.is_written && pattern.guard == GUARD_INSTANCE)
        remark(auditor, "assigned under the lock of an instance, which others do not share");

    enum jvm_nature nature = jvm_judge_field(auditor->judge, field).nature;
    bool is_safe = is_volatile && !pattern.is_updated_unguarded;
    if (nature == NATURE_THREAD_LOCAL)
        remark(auditor, "holds a ThreadLocal");
    else if (jvm_nature_is_for_threads(nature))
        remark(auditor, "holds a concurrent type");
    else
        is_safe &= remark_on_changes(auditor, field);
    return is_safe ? AUDIT_ATOMIC : AUDIT_MUTABLE;
}

/* Recognises the holder idiom for a lazy singleton: a class Outer$Holder whose only field has the
 * type Outer. */
static bool is_in_holder(const struct jvm_member *field)
{
    const struct class_file *file = field->class->file;
    const char *dollar = strrchr(file->name, '$'), *type = field->declared->descriptor;
    size_t length = dollar ? dollar - file->name : 0;
    return dollar && file->field_count == 1 && *type == 'L' && strlen(type) == length + 2 &&
           memcmp(type + 1, file->name, length) == 0;
}

static enum audit_class classify_final(struct auditor *auditor, const struct jvm_member *field)
{
    struct jvm_value value = jvm_judge_field(auditor->judge, field);
    const char *words = natures[value.nature].remark;
    if (jvm_uses_of(auditor->uses, field)->is_monitor && value.nature == NATURE_IMMUTABLE)
        return AUDIT_LOCK;
    if (is_in_holder(field))
        remark(auditor, "lazy singleton, in a holder class");
    if (value.reason && value.nature == NATURE_UNSAFE)
        remark(auditor, "%s", value.reason);
    else if (value.reason && value.nature == NATURE_UNKNOWN)
        remark(auditor, "%s: that depends on %s", words, value.reason);
    else if (value.reason)
        remark(auditor, "%s, though %s", words, value.reason);
    else if (words)
        remark(auditor, "%s", words);
    if (natures[value.nature].class == AUDIT_REFERENCE && value.nature != NATURE_LOGGER)
        remark_on_changes(auditor, field);
    return natures[value.nature].class;
}

/* Obfuscators mark ordinary fields as synthetic, so the name must also look like a compiler's. */
static bool is_from_toolchain(const struct class_member *field)
{
    return field->flags & ACCESS_SYNTHETIC && strchr(field->name, '$');
}

/* The size of a reference depends on the JVM, so it is unknown. */
static int size_of(const char *descriptor)
{
    return strchr("ZB", *descriptor)   ? 1
           : strchr("CS", *descriptor) ? 2
           : strchr("IF", *descriptor) ? 4
           : strchr("JD", *descriptor) ? 8
                                       : AUDIT_UNKNOWN;
}

static char *type_of(const struct class_member *field)
{
    char *type = field->signature ? java_text_type(field->signature) : NULL;
    return type ? type : java_text_type(field->descriptor);
}

/* Completes `writer` with the place and the locks of `site`, and adds it to the entry. */
static void add_writer(struct auditor *auditor, struct audit_entry *entry,
                       const struct jvm_site *site, struct audit_writer writer)
{
    struct jvm_context context = jvm_uses_context(auditor->uses, site);
    g_autofree char *name = jvm_member_name(site->method);
    g_autofree char *file = jvm_class_source(site->method->class);
    g_autofree char *symbol = java_text_method(name, site->method->declared->descriptor);
    writer.name = name;
    writer.symbol = symbol;
    writer.is_jvm = true;
    writer.file = file;
    writer.line = site->line;
    writer.is_startup = context.is_startup;
    writer.locks |= context.guard == GUARD_SHARED;
    audit_add_writer(auditor->audit, entry, &writer);
}

static void add_writers(struct auditor *auditor, const struct jvm_member *field,
                        struct audit_entry *entry)
{
    const struct jvm_use *use = jvm_uses_of(auditor->uses, field);
    bool is_volatile = field->declared->flags & ACCESS_VOLATILE;
    for (const struct jvm_site *site = use->writes; site; site = site->next)
        add_writer(auditor, entry, site,
                   (struct audit_writer){ .is_atomic = is_volatile && !site->follows_read });

    /* Changing an object that is made for several threads, or that refuses changes, is no race. */
    enum jvm_nature nature = use->changes || use->object_calls
                                 ? jvm_judge_stores(auditor->judge, field).nature
                                 : NATURE_IMMUTABLE;
    if (nature != NATURE_UNKNOWN && nature != NATURE_SYNCHRONIZED && nature < NATURE_COLLECTION)
        return;
    for (const struct jvm_site *site = use->changes; site; site = site->next)
        add_writer(auditor, entry, site,
                   (struct audit_writer){ .changes_contents = true,
                                          .locks = nature == NATURE_SYNCHRONIZED });
    for (const struct jvm_site *site = use->object_calls; site; site = site->next) {
        if (!jvm_is_mutator(auditor->judge, site->callee))
            continue;
        g_autofree char *callee = jvm_member_name(site->callee);
        add_writer(auditor, entry, site,
                   (struct audit_writer){ .changes_contents = true, .callee = callee });
    }
}

static unsigned first_line(const struct auditor *auditor, const struct jvm_member *field)
{
    unsigned line = 0;
    for (const struct jvm_site *site = jvm_uses_of(auditor->uses, field)->initialisers; site;
         site = site->next)
        if (site->method->class == field->class)
            line = site->line;
    return line;
}

static void add_field(struct auditor *auditor, const struct jvm_member *field)
{
    /* If the versions of a class differ, the field is final or volatile only if it is so in all of
     * them. */
    uint16_t flags = UINT16_MAX;
    unsigned release = UINT_MAX;
    const struct jvm_member *oldest = NULL;
    for (const struct jvm_member *copy = field; copy; copy = copy->next_copy) {
        if (!(copy->declared->flags & ACCESS_STATIC))
            continue;
        flags &= copy->declared->flags;
        oldest = oldest && release <= copy->class->release ? oldest : copy;
        release = oldest->class->release;
    }
    if (!oldest)
        return;

    /* Before Java 9, any method of a class could assign its final fields. */
    bool is_final = flags & ACCESS_FINAL &&
                    !write_pattern_of(auditor, jvm_uses_of(auditor->uses, field)).is_written;
    g_string_truncate(auditor->remark, 0);
    enum audit_class class = is_final
                                 ? classify_final(auditor, field)
                                 : classify_assignable(auditor, field, flags & ACCESS_VOLATILE);
    if (release)
        remark(auditor, "only for Java %u and later", release);

    g_autofree char *name = jvm_member_name(field), *file = jvm_class_source(oldest->class);
    g_autofree char *type = type_of(oldest->declared);
    struct audit_entry entry = {
        .name = name,
        .file = file,
        .line = first_line(auditor, oldest),
        .type = type,
        .origin = oldest->class->origin,
        .remark = auditor->remark->len ? auditor->remark->str : NULL,
        .size_bytes = size_of(field->declared->descriptor),
        .class = class,
        .is_from_toolchain = is_from_toolchain(field->declared),
    };
    add_writers(auditor, field, audit_add(auditor->audit, &entry));
}

static void note_gaps(const struct jvm_program *program, const struct auditor *auditor)
{
    const struct jvm_class *native = NULL, *repeated = NULL;
    for (unsigned i = program->classes->len; i-- > 0;) {
        const struct jvm_class *class = program->classes->pdata[i];
        if (class->next_copy && !g_str_equal(class->file->name, "module-info"))
            repeated = class;
        for (unsigned m = 0; m < class->file->method_count; m++)
            if (class->file->methods[m].flags & ACCESS_NATIVE)
                native = class;
    }
    if (repeated) {
        g_autofree char *name = java_text_class(repeated->file->name);
        audit_note(auditor->audit,
                   "Some classes, such as %s, occur in several versions. Each of their fields is "
                   "listed once, with the writers of every version.",
                   name);
    }
    if (native) {
        g_autofree char *name = java_text_class(native->file->name);
        audit_note(auditor->audit,
                   "What native methods assign cannot be seen. %s has such methods.", name);
    }
    const struct class_constant *outside = auditor->uses->first_outside_store;
    if (outside) {
        g_autofree char *name = java_text_class(outside->owner);
        audit_note(auditor->audit,
                   "Static fields that are declared outside the input, such as %s.%s, are assigned "
                   "in %u place%s.",
                   name, outside->name, auditor->uses->outside_store_count,
                   auditor->uses->outside_store_count > 1 ? "s" : "");
    }
}

bool jvm_fields_audit(struct jvm_program *program, struct audit *audit, GError **err)
{
    g_autoptr(JvmUses) uses = jvm_uses_find(program, err);
    if (!uses)
        return false;
    g_autoptr(JvmJudge) judge = jvm_judge_new(program, uses);
    g_autoptr(GString) text = g_string_new(NULL);
    struct auditor auditor = { audit, uses, judge, text };
    for (unsigned c = 0; c < program->classes->len; c++) {
        const struct jvm_class *class = program->classes->pdata[c];
        for (unsigned i = 0; i < class->file->field_count; i++)
            if (class->fields[i].first_copy == &class->fields[i])
                add_field(&auditor, &class->fields[i]);
    }
    note_gaps(program, &auditor);
    return true;
}
