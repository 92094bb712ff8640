#include "statics/jvm/program.h"

#include "statics/jvm/java_text.h"

#include <string.h>

enum { MAX_SEARCH_STEPS = 1024 }; /* Scala's collections have dozens of ancestors. */

static unsigned hash_member(const void *key)
{
    const struct jvm_member *member = key;
    return (g_str_hash(member->class->file->name) * 31 + g_str_hash(member->declared->name)) * 31 +
           g_str_hash(member->declared->descriptor);
}

static gboolean is_same_member(const void *first, const void *second)
{
    const struct jvm_member *a = first, *b = second;
    return g_str_equal(a->declared->name, b->declared->name) &&
           g_str_equal(a->class->file->name, b->class->file->name) &&
           g_str_equal(a->declared->descriptor, b->declared->descriptor);
}

static void free_class(void *data)
{
    struct jvm_class *class = data;
    class_file_free(class->file);
    g_free(class->origin);
    g_free(class->fields);
    g_free(class->methods);
    g_free(class);
}

struct jvm_program *jvm_program_new(void)
{
    struct jvm_program *program = g_new0(struct jvm_program, 1);
    program->classes = g_ptr_array_new_with_free_func(free_class);
    program->classes_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    program->members = g_hash_table_new(hash_member, is_same_member);
    return program;
}

void jvm_program_free(struct jvm_program *program)
{
    g_hash_table_unref(program->members);
    g_hash_table_unref(program->classes_by_name);
    g_ptr_array_unref(program->classes);
    g_free(program);
}

static struct jvm_member *add_members(struct jvm_program *program, const struct jvm_class *class,
                                      const struct class_member *declared, unsigned count)
{
    struct jvm_member *members = g_new(struct jvm_member, count);
    for (unsigned i = 0; i < count; i++) {
        struct jvm_member *member = &members[i];
        *member = (struct jvm_member){ class, &declared[i], member, NULL,
                                       jvm_program_member_count(program) };
        struct jvm_member *first = g_hash_table_lookup(program->members, member);
        if (first) {
            *member =
                (struct jvm_member){ class, &declared[i], first, first->next_copy, first->number };
            first->next_copy = member;
        } else {
            g_hash_table_add(program->members, member);
        }
    }
    return members;
}

void jvm_program_add(struct jvm_program *program, struct class_file *file, const char *origin,
                     unsigned release)
{
    struct jvm_class *class = g_new(struct jvm_class, 1);
    *class = (struct jvm_class){ .file = file, .origin = g_strdup(origin), .release = release };
    class->fields = add_members(program, class, file->fields, file->field_count);
    class->methods = add_members(program, class, file->methods, file->method_count);
    g_ptr_array_add(program->classes, class);
    struct jvm_class *first = jvm_program_class(program, file->name);
    if (first) {
        class->next_copy = first->next_copy;
        first->next_copy = class;
    } else {
        g_hash_table_insert(program->classes_by_name, (char *)file->name, class);
    }
}

unsigned jvm_program_member_count(const struct jvm_program *program)
{
    return g_hash_table_size(program->members);
}

struct jvm_class *jvm_program_class(const struct jvm_program *program, const char *name)
{
    return name ? g_hash_table_lookup(program->classes_by_name, name) : NULL;
}

/* Searches in the JVM's order: the class, then its interfaces if the member is a field, and then
 * its superclass. */
static const struct jvm_member *search(struct jvm_program *program, const char *owner,
                                       const struct class_constant *constant, unsigned *steps)
{
    struct jvm_class *class = jvm_program_class(program, owner);
    if (++*steps > MAX_SEARCH_STEPS || !class || class->last_search == program->searches)
        return NULL;
    class->last_search = program->searches;
    struct class_member wanted = { .name = constant->name, .descriptor = constant->descriptor };
    const struct jvm_member *found = g_hash_table_lookup(
        program->members, &(struct jvm_member){ .class = class, .declared = &wanted });
    unsigned interface_count = constant->kind == CONSTANT_FIELD ? class->file->interface_count : 0;
    for (unsigned i = 0; i < interface_count && !found && *steps <= MAX_SEARCH_STEPS; i++)
        found = search(program, class->file->interfaces[i], constant, steps);
    return found ? found : search(program, class->file->super, constant, steps);
}

const struct jvm_member *jvm_program_resolve(struct jvm_program *program,
                                             const struct class_constant *constant)
{
    unsigned steps = 0;
    program->searches++;
    return search(program, constant->owner, constant, &steps);
}

char *jvm_member_name(const struct jvm_member *member)
{
    g_autofree char *class = java_text_class(member->class->file->name);
    return g_strconcat(class, ".", member->declared->name, NULL);
}

char *jvm_class_source(const struct jvm_class *class)
{
    const char *name = class->file->name, *slash = strrchr(name, '/');
    if (!class->file->source)
        return NULL;
    return g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - name) : 0, name,
                           class->file->source);
}

bool jvm_member_is(const struct jvm_member *member, const char *name)
{
    return g_str_equal(member->declared->name, name);
}
