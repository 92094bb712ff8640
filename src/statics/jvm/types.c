#include "statics/jvm/judge.h"

#include <string.h>

static struct jvm_value judge_own_fields(struct jvm_judge *judge, const struct jvm_class *class)
{
    struct jvm_value value = immutable;
    for (unsigned i = 0; i < class->file->method_count; i++)
        if ((class->file->methods[i].flags & (ACCESS_NATIVE | ACCESS_STATIC)) == ACCESS_NATIVE)
            value = jvm_because(judge, NATURE_UNKNOWN, "what its native methods keep");
    for (unsigned i = 0; i < class->file->field_count; i++) {
        const struct jvm_member *field = &class->fields[i];
        const char *name = field->declared->name;
        uint16_t flags = field->declared->flags;
        if (flags & ACCESS_STATIC)
            continue;
        /* A private field that only constructors assign is as good as final. One that is volatile
         * is there to be changed, if only through a VarHandle. */
        if (!(flags & ACCESS_FINAL) && (!(flags & ACCESS_PRIVATE) || flags & ACCESS_VOLATILE ||
                                        jvm_uses_of(judge->uses, field)->writes))
            return jvm_because(judge, NATURE_UNSAFE, "its field %s is not final", name);
        struct jvm_value held = jvm_judge_field(judge, field);
        if (held.nature == NATURE_UNKNOWN)
            value = jvm_worse(value,
                              jvm_because(judge, NATURE_UNKNOWN, "what its field %s holds", name));
        else if (!jvm_is_fixed(held))
            value = jvm_worse(value,
                              jvm_because(judge, NATURE_UNSAFE, "its field %s holds state", name));
    }
    return value;
}

static struct jvm_value judge_instances(struct jvm_judge *judge, const void *subject)
{
    const struct jvm_class *class = subject;
    struct jvm_value value =
        class->file->super ? jvm_judge_class(judge, class->file->super, true) : immutable;
    if (jvm_library_is_for_threads(value.nature))
        return value; /* Its maker meant it to be one of those. */
    for (; class; class = class->next_copy)
        value = jvm_worse(value, judge_own_fields(judge, class));
    return value;
}

struct jvm_value jvm_judge_class(struct jvm_judge *judge, const char *name, bool is_exact)
{
    enum jvm_nature nature = jvm_library_class(name);
    if (nature != NATURE_UNKNOWN)
        return (struct jvm_value){ .nature = nature };
    if (is_exact &&
        (g_str_equal(name, "java/lang/Object") || g_str_equal(name, "java/lang/Enum") ||
         g_str_equal(name, "java/lang/Record") || g_str_equal(name, "java/lang/Number")))
        return immutable;
    const struct jvm_class *class = jvm_program_class(judge->program, name);
    if (!class)
        return is_exact ? jvm_because(judge, NATURE_UNKNOWN, "%s, which is not in the input", name)
                        : unknown;
    struct jvm_value value = jvm_judge_once(judge, class, class, judge_instances);
    is_exact |= class->file->flags & (ACCESS_FINAL | ACCESS_ENUM);
    return jvm_is_fixed(value) && !is_exact ? unknown : value;
}

struct jvm_value jvm_judge_type(struct jvm_judge *judge, const char *type)
{
    if (*type != 'L')
        return *type == '[' ? (struct jvm_value){ .nature = NATURE_ARRAY } : immutable;
    g_autofree char *name = g_strndup(type + 1, strcspn(type + 1, ";<"));
    return jvm_judge_class(judge, name, false);
}

struct jvm_value jvm_judge_elements(struct jvm_judge *judge, const char *signature)
{
    const char *at = signature ? strchr(signature, '<') : NULL;
    struct jvm_value value = at ? immutable : unknown;
    for (int depth = 0; at && *at; at++) {
        bool begins = depth == 1 && strchr("<;*", at[-1]) && *at != '>';
        const char *type = at + strspn(at, "+");
        if (begins)
            value = jvm_worse(value,
                              *type == 'L' || *type == '[' ? jvm_judge_type(judge, type) : unknown);
        depth += (*at == '<') - (*at == '>');
    }
    return value;
}
