/* There are two ways to judge an object, and each needs the other, so they share this file.
 *
 * By type: a class is known to tare, or it is as mutable as its instance fields, which are judged
 * by what its constructors store in them.
 *
 * By code: we trace a stored value back to the instructions that can have made it, through factory
 * methods and other final fields. That shows the exact class, or a wrapper such as
 * Collections.unmodifiableList, where the declared type says only "List". */
#include "statics/jvm/values.h"

#include <string.h>

/* An instruction that makes a value. */
struct maker {
    const struct jvm_body *body;
    const struct jvm_instruction *instruction;
};

static const struct jvm_value null = { NATURE_IMMUTABLE, .is_null = true, .is_fresh = true };

static struct jvm_value judge_sources(struct jvm_judge *judge, const struct jvm_body *body,
                                      struct value_sources sources);

/* Unless `is_exact` is set, the object may be of any subclass. */
static struct jvm_value judge_class(struct jvm_judge *judge, const char *name, bool is_exact);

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
        else if (!jvm_is_immutable(held))
            value = jvm_worse(value,
                              jvm_because(judge, NATURE_UNSAFE, "its field %s holds state", name));
    }
    return value;
}

static struct jvm_value judge_instances(struct jvm_judge *judge, const void *item)
{
    const struct jvm_class *class = item;
    struct jvm_value value =
        class->file->super ? judge_class(judge, class->file->super, true) : immutable;
    if (jvm_nature_is_for_threads(value.nature))
        return value; /* A subclass of a thread-safe class is presumably thread-safe too. */
    for (; class; class = class->next_copy)
        value = jvm_worse(value, judge_own_fields(judge, class));
    return value;
}

static struct jvm_value judge_class(struct jvm_judge *judge, const char *name, bool is_exact)
{
    enum jvm_nature nature = jvm_nature_of_class(name);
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
    return jvm_is_immutable(value) && !is_exact ? unknown : value;
}

/* Judges the type at the start of a descriptor or signature. */
static struct jvm_value judge_type(struct jvm_judge *judge, const char *type)
{
    if (*type != 'L')
        return *type == '[' ? (struct jvm_value){ .nature = NATURE_ARRAY } : immutable;
    g_autofree char *name = g_strndup(type + 1, strcspn(type + 1, ";<"));
    return judge_class(judge, name, false);
}

/* Judges the arguments of a generic type, such as K and V in Map<K, V>. `signature` may be NULL. */
static struct jvm_value judge_elements(struct jvm_judge *judge, const char *signature)
{
    const char *at = signature ? strchr(signature, '<') : NULL;
    struct jvm_value value = at ? immutable : unknown;
    for (int depth = 0; at && *at; at++) {
        bool begins = depth == 1 && strchr("<;*", at[-1]) && *at != '>';
        const char *type = at + strspn(at, "+");
        if (begins)
            value =
                jvm_worse(value, *type == 'L' || *type == '[' ? judge_type(judge, type) : unknown);
        depth += (*at == '<') - (*at == '>');
    }
    return value;
}

static struct jvm_value judge_returns(struct jvm_judge *judge, const void *item)
{
    struct jvm_value value = null;
    for (const struct jvm_member *method = item; method; method = method->next_copy) {
        if (!method->declared->code)
            return unknown;
        const struct jvm_body *body = jvm_judge_body(judge, method);
        for (unsigned i = 0; i < body->code->count; i++) {
            const struct jvm_instruction *last = &body->code->instructions[i];
            if (last->opcode == OP_ARETURN)
                value = jvm_worse(value,
                                  judge_sources(judge, body, operands_first(body->operands, last)));
        }
    }
    return value;
}

static struct jvm_value judge_view(struct jvm_judge *judge, const struct maker *call,
                                   enum jvm_nature view)
{
    struct value_sources sources = operands_first(call->body->operands, call->instruction);
    struct jvm_value viewed = judge_sources(judge, call->body, sources);
    if (view == NATURE_VIEW) {
        viewed.nature = viewed.nature == NATURE_ARRAY ? NATURE_COLLECTION : viewed.nature;
        return viewed;
    }
    if (viewed.is_fresh || jvm_is_immutable(viewed))
        return (struct jvm_value){ NATURE_UNMODIFIABLE, .is_fresh = true };
    if (viewed.nature == NATURE_UNKNOWN)
        return jvm_because(judge, NATURE_UNKNOWN, "who else holds what it wraps");
    return jvm_because(judge, NATURE_UNSAFE, "a read-only view of shared state");
}

static struct jvm_value with_mutable_elements(struct jvm_judge *judge)
{
    return jvm_because(judge, NATURE_UNSAFE, "unmodifiable, but its elements are not");
}

/* Whether a call such as List.of(a, b) is given an object that is known to be mutable. */
static bool has_mutable_argument(struct jvm_judge *judge, const struct maker *call)
{
    if (!g_str_has_prefix(call->instruction->constant->descriptor, "(Ljava/lang/Object;"))
        return false;
    struct jvm_value value = immutable;
    for (unsigned i = 0; i < call->instruction->pops; i++) {
        struct value_sources sources = operands_at(call->body->operands, call->instruction, i);
        value = jvm_worse(value, judge_sources(judge, call->body, sources));
    }
    return value.nature != NATURE_UNKNOWN && !jvm_is_immutable(value);
}

static struct jvm_value judge_call(struct jvm_judge *judge, const struct maker *call)
{
    const struct jvm_instruction *instruction = call->instruction;
    const struct class_constant *method = instruction->constant;
    if (g_str_equal(method->owner, "java/util/stream/Stream") &&
        g_str_equal(method->name, "collect"))
        return judge_sources(judge, call->body, operands_at(call->body->operands, instruction, 0));
    if (*method->owner == '[' && g_str_equal(method->name, "clone"))
        return (struct jvm_value){ NATURE_ARRAY, .is_fresh = true };
    enum jvm_nature nature = jvm_nature_of_member(method);
    if (nature == NATURE_VIEW || nature == NATURE_READ_ONLY_VIEW)
        return judge_view(judge, call, nature);
    if (nature == NATURE_UNMODIFIABLE && has_mutable_argument(judge, call))
        return with_mutable_elements(judge);
    struct jvm_value value = { .nature = nature };
    const struct jvm_member *callee = jvm_program_resolve(judge->program, method);
    bool is_certain =
        callee && callee->declared->flags & (ACCESS_STATIC | ACCESS_PRIVATE | ACCESS_FINAL);
    if (!value.nature && is_certain)
        value = jvm_judge_once(judge, callee, callee, judge_returns);
    if (!value.nature && !value.reason)
        value = judge_type(judge, strrchr(method->descriptor, ')') + 1);
    if (!value.nature && !value.reason)
        value =
            jvm_because(judge, NATURE_UNKNOWN, "what %s.%s returns", method->owner, method->name);
    /* The JDK's static methods, such as EnumSet.of, hand out new collections. */
    value.is_fresh |= value.nature == NATURE_COLLECTION && instruction->opcode == OP_INVOKESTATIC &&
                      g_str_has_prefix(method->owner, "java/util/");
    return value;
}

static struct jvm_value judge_read(struct jvm_judge *judge, const struct class_constant *read)
{
    struct jvm_value value = { .nature = jvm_nature_of_member(read) };
    const struct jvm_member *field = jvm_program_resolve(judge->program, read);
    if (!jvm_is_immutable(value))
        value = field && field->declared->flags & ACCESS_FINAL
                    ? jvm_judge_field(judge, field)
                    : judge_type(judge, read->descriptor);
    if (!value.nature && !value.reason)
        return jvm_because(judge, NATURE_UNKNOWN, "what %s.%s holds", read->owner, read->name);
    value.is_fresh = false;
    return value;
}

static struct jvm_value judge_maker(struct jvm_judge *judge, const void *item)
{
    const struct maker *maker = item;
    const struct jvm_instruction *instruction = maker->instruction;
    struct jvm_value value = unknown;
    switch (instruction->opcode) {
    case OP_ACONST_NULL:
        return null;
    case OP_LDC:
        return instruction->constant->kind == CONSTANT_OTHER ? unknown : immutable;
    case OP_NEW:
        value = judge_class(judge, instruction->constant->owner, true);
        value.is_fresh = true;
        return value;
    case OP_NEWARRAY:
    case OP_ANEWARRAY:
    case OP_MULTIANEWARRAY: {
        struct value_sources length = operands_first(maker->body->operands, instruction);
        bool is_empty = length.count == 1 && length.all[0]->opcode == OP_ICONST_0;
        return (struct jvm_value){ is_empty ? NATURE_IMMUTABLE : NATURE_ARRAY, .is_fresh = true };
    }
    case OP_GETSTATIC:
    case OP_GETFIELD:
        return judge_read(judge, instruction->constant);
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        return judge_call(judge, maker);
    case OP_INVOKEDYNAMIC: /* A lambda that captures nothing has no state. */
        return instruction->pops ? jvm_because(judge, NATURE_UNKNOWN, "what the lambda captures")
                                 : immutable;
    default:
        return unknown;
    }
}

static struct jvm_value judge_sources(struct jvm_judge *judge, const struct jvm_body *body,
                                      struct value_sources sources)
{
    struct jvm_value value = sources.count ? null : unknown;
    for (unsigned i = 0; i < sources.count; i++) {
        struct maker maker = { body, sources.all[i] };
        if (maker.instruction->opcode >= OP_THIS) {
            value = jvm_worse(value, unknown);
            continue;
        }
        value = jvm_worse(value, jvm_judge_once(judge, maker.instruction, &maker, judge_maker));
        value.is_fresh &= !body->is_stored[maker.instruction - body->code->instructions];
    }
    return value;
}

static struct jvm_value judge_stored(struct jvm_judge *judge, const struct jvm_site *sites)
{
    struct jvm_value value = sites ? null : unknown;
    for (const struct jvm_site *site = sites; site; site = site->next) {
        const struct jvm_body *body = jvm_judge_body(judge, site->method);
        const struct jvm_instruction *store =
            &body->code->instructions[bytecode_number(body->code, site->pc)];
        value = jvm_worse(value, judge_sources(judge, body, operands_at(body->operands, store, 0)));
    }
    return value;
}

static struct jvm_value judge_held(struct jvm_judge *judge, const void *item)
{
    const struct jvm_member *field = item;
    const char *type = field->declared->descriptor;
    g_autofree char *name = *type == 'L' ? g_strndup(type + 1, strlen(type) - 2) : NULL;
    if (name ? jvm_nature_of_class(name) == NATURE_IMMUTABLE : *type != '[')
        return immutable;
    struct jvm_value value = judge_stored(judge, jvm_uses_of(judge->uses, field)->initialisers);
    if (value.nature == NATURE_UNKNOWN ||
        (value.is_null && !(field->declared->flags & ACCESS_FINAL))) {
        struct jvm_value declared = judge_type(judge, type);
        value = declared.nature || !value.reason ? declared : value;
    }
    if (value.nature != NATURE_UNMODIFIABLE)
        return value;
    struct jvm_value elements = judge_elements(judge, field->declared->signature);
    if (elements.nature == NATURE_UNKNOWN)
        return jvm_because(judge, NATURE_UNMODIFIABLE, "its elements may not be");
    return jvm_is_immutable(elements) ? (struct jvm_value){ .nature = NATURE_UNMODIFIABLE }
                                      : with_mutable_elements(judge);
}

struct jvm_value jvm_judge_field(struct jvm_judge *judge, const struct jvm_member *field)
{
    return jvm_judge_once(judge, field->first_copy, field->first_copy, judge_held);
}

struct jvm_value jvm_judge_stores(struct jvm_judge *judge, const struct jvm_member *field)
{
    const struct jvm_use *use = jvm_uses_of(judge->uses, field);
    struct jvm_value first = jvm_judge_field(judge, field);
    struct jvm_value later = use->writes ? judge_stored(judge, use->writes) : null;
    if (later.is_null)
        return first;
    if (later.nature == NATURE_UNKNOWN)
        later = judge_type(judge, field->declared->descriptor);
    bool starts_empty = !use->initialisers || judge_stored(judge, use->initialisers).is_null;
    return starts_empty ? later : jvm_worse(first, later);
}
