#include "statics/jvm_values.h"

#include "statics/jvm_body.h"

#include <string.h>

enum { MAX_DEPTH = 48 }; /* Of one judgement within another. */

struct jvm_judge {
    struct jvm_program *program;
    const struct jvm_uses *uses;
    GHashTable *verdicts; /* By field, method, class or instruction. */
    GHashTable *bodies;   /* By method. */
    GStringChunk *reasons;
    unsigned depth;
};

/* An instruction that makes a value. */
struct maker {
    const struct jvm_body *body;
    const struct instruction *instruction;
};

static const struct jvm_value unknown = { .nature = NATURE_UNKNOWN };
static const struct jvm_value immutable = { .nature = NATURE_IMMUTABLE };
static const struct jvm_value null = { NATURE_IMMUTABLE, .is_null = true, .is_fresh = true };

static struct jvm_value judge_sources(struct jvm_judge *judge, const struct jvm_body *body,
                                      struct sources sources);

static G_GNUC_PRINTF(3, 4) struct jvm_value
    because(struct jvm_judge *judge, enum jvm_nature nature, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdelimit(g_strdup_vprintf(format, arguments), "/", '.');
    va_end(arguments);
    return (struct jvm_value){ nature,
                               .reason = g_string_chunk_insert_const(judge->reasons, reason) };
}

static bool is_fixed(struct jvm_value value)
{
    return value.nature == NATURE_IMMUTABLE || value.nature == NATURE_UNMODIFIABLE;
}

/* The one that deserves more of a look. Unknown comes just below what is surely unsafe. */
static struct jvm_value worse(struct jvm_value a, struct jvm_value b)
{
    int rank_a = a.nature ? 2 * (int)a.nature : 2 * NATURE_COLLECTION - 1;
    int rank_b = b.nature ? 2 * (int)b.nature : 2 * NATURE_COLLECTION - 1;
    struct jvm_value value = a.is_null || rank_b > rank_a ? b : a;
    value.is_fresh = a.is_fresh && b.is_fresh;
    return value;
}

/* Judges each thing once. One that depends on itself, or lies too deep, is unknown there. */
static struct jvm_value once(struct jvm_judge *judge, const void *key, const void *subject,
                             struct jvm_value (*work)(struct jvm_judge *, const void *))
{
    struct jvm_value *verdict = g_hash_table_lookup(judge->verdicts, key);
    if (verdict || judge->depth == MAX_DEPTH)
        return verdict ? *verdict : unknown;
    verdict = g_memdup2(&unknown, sizeof unknown);
    g_hash_table_insert(judge->verdicts, (void *)key, verdict);
    judge->depth++;
    *verdict = work(judge, subject);
    judge->depth--;
    return *verdict;
}

static const struct jvm_body *body_of(struct jvm_judge *judge, const struct jvm_member *method)
{
    struct jvm_body *body = g_hash_table_lookup(judge->bodies, method);
    if (!body) {
        body = jvm_body_new(method);
        g_hash_table_insert(judge->bodies, (void *)method, body);
    }
    return body;
}

static struct jvm_value judge_class(struct jvm_judge *judge, const char *name, bool is_exact);

static struct jvm_value judge_own_fields(struct jvm_judge *judge, const struct jvm_class *class)
{
    struct jvm_value value = immutable;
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
            return because(judge, NATURE_UNSAFE, "its field %s is not final", name);
        struct jvm_value held = jvm_judge_field(judge, field);
        if (held.nature == NATURE_UNKNOWN)
            value = worse(value, because(judge, NATURE_UNKNOWN, "what its field %s holds", name));
        else if (!is_fixed(held))
            value = worse(value, because(judge, NATURE_UNSAFE, "its field %s holds state", name));
    }
    return value;
}

static struct jvm_value judge_instances(struct jvm_judge *judge, const void *subject)
{
    const struct jvm_class *class = subject;
    struct jvm_value value =
        class->file->super ? judge_class(judge, class->file->super, true) : immutable;
    if (jvm_library_is_for_threads(value.nature))
        return value; /* Its maker meant it to be one of those. */
    for (; class; class = class->next_copy)
        value = worse(value, judge_own_fields(judge, class));
    return value;
}

/* Unless it is exact, the object may be of a subclass. */
static struct jvm_value judge_class(struct jvm_judge *judge, const char *name, bool is_exact)
{
    enum jvm_nature nature = jvm_library_class(name);
    if (nature != NATURE_UNKNOWN)
        return (struct jvm_value){ .nature = nature };
    if (is_exact &&
        (g_str_equal(name, "java/lang/Object") || g_str_equal(name, "java/lang/Record") ||
         g_str_equal(name, "java/lang/Number")))
        return immutable;
    const struct jvm_class *class = jvm_program_class(judge->program, name);
    if (!class)
        return is_exact ? because(judge, NATURE_UNKNOWN, "%s, which is not in the input", name)
                        : unknown;
    struct jvm_value value = once(judge, class, class, judge_instances);
    is_exact |= class->file->flags & (ACCESS_FINAL | ACCESS_ENUM);
    return is_fixed(value) && !is_exact ? unknown : value;
}

/* Of the type at the start of a descriptor or signature. */
static struct jvm_value judge_type(struct jvm_judge *judge, const char *type)
{
    if (*type != 'L')
        return *type == '[' ? (struct jvm_value){ .nature = NATURE_ARRAY } : immutable;
    g_autofree char *name = g_strndup(type + 1, strcspn(type + 1, ";<"));
    return judge_class(judge, name, false);
}

/* Of the arguments of a generic type, such as the K and V of a Map<K, V>. */
static struct jvm_value judge_elements(struct jvm_judge *judge, const char *signature)
{
    const char *at = signature ? strchr(signature, '<') : NULL;
    struct jvm_value value = at ? immutable : unknown;
    for (int depth = 0; at && *at; at++) {
        bool begins = depth == 1 && strchr("<;*", at[-1]) && *at != '>';
        const char *type = at + strspn(at, "+");
        if (begins)
            value = worse(value, *type == 'L' || *type == '[' ? judge_type(judge, type) : unknown);
        depth += (*at == '<') - (*at == '>');
    }
    return value;
}

static struct jvm_value judge_returns(struct jvm_judge *judge, const void *subject)
{
    struct jvm_value value = null;
    for (const struct jvm_member *method = subject; method; method = method->next_copy) {
        if (!method->declared->code)
            return unknown;
        const struct jvm_body *body = body_of(judge, method);
        for (unsigned i = 0; i < body->code->count; i++) {
            const struct instruction *last = &body->code->instructions[i];
            if (last->opcode == OP_ARETURN)
                value =
                    worse(value, judge_sources(judge, body, operands_first(body->operands, last)));
        }
    }
    return value;
}

static struct jvm_value judge_view(struct jvm_judge *judge, const struct maker *call,
                                   enum jvm_nature view)
{
    struct sources sources = operands_first(call->body->operands, call->instruction);
    struct jvm_value viewed = judge_sources(judge, call->body, sources);
    if (view == NATURE_VIEW) {
        viewed.nature = viewed.nature == NATURE_ARRAY ? NATURE_COLLECTION : viewed.nature;
        return viewed;
    }
    if (viewed.is_fresh || is_fixed(viewed))
        return (struct jvm_value){ NATURE_UNMODIFIABLE, .is_fresh = true };
    if (viewed.nature == NATURE_UNKNOWN)
        return because(judge, NATURE_UNKNOWN, "who else holds what it wraps");
    return because(judge, NATURE_UNSAFE, "a read-only view of shared state");
}

static struct jvm_value judge_call(struct jvm_judge *judge, const struct maker *call)
{
    const struct instruction *instruction = call->instruction;
    const struct class_constant *method = instruction->constant;
    if (g_str_equal(method->owner, "java/util/stream/Stream") &&
        g_str_equal(method->name, "collect"))
        return judge_sources(judge, call->body, operands_at(call->body->operands, instruction, 0));
    if (*method->owner == '[' && g_str_equal(method->name, "clone"))
        return (struct jvm_value){ NATURE_ARRAY, .is_fresh = true };
    enum jvm_nature nature = jvm_library_member(method);
    if (nature == NATURE_VIEW || nature == NATURE_READ_ONLY_VIEW)
        return judge_view(judge, call, nature);
    struct jvm_value value = { .nature = nature };
    const struct jvm_member *callee = jvm_program_resolve(judge->program, method);
    bool is_certain =
        callee && callee->declared->flags & (ACCESS_STATIC | ACCESS_PRIVATE | ACCESS_FINAL);
    if (!value.nature && is_certain)
        value = once(judge, callee, callee, judge_returns);
    if (!value.nature && !value.reason)
        value = judge_type(judge, strrchr(method->descriptor, ')') + 1);
    if (!value.nature && !value.reason)
        value = because(judge, NATURE_UNKNOWN, "what %s.%s returns", method->owner, method->name);
    /* The JDK's static methods, such as EnumSet.of, hand out new collections. */
    value.is_fresh |= value.nature == NATURE_COLLECTION && instruction->opcode == OP_INVOKESTATIC &&
                      g_str_has_prefix(method->owner, "java/util/");
    return value;
}

static struct jvm_value judge_read(struct jvm_judge *judge, const struct class_constant *read)
{
    struct jvm_value value = { .nature = jvm_library_member(read) };
    const struct jvm_member *field = jvm_program_resolve(judge->program, read);
    if (!is_fixed(value))
        value = field && field->declared->flags & ACCESS_FINAL
                    ? jvm_judge_field(judge, field)
                    : judge_type(judge, read->descriptor);
    if (!value.nature && !value.reason)
        return because(judge, NATURE_UNKNOWN, "what %s.%s holds", read->owner, read->name);
    value.is_fresh = false;
    return value;
}

static struct jvm_value judge_maker(struct jvm_judge *judge, const void *subject)
{
    const struct maker *maker = subject;
    const struct instruction *instruction = maker->instruction;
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
        struct sources length = operands_first(maker->body->operands, instruction);
        bool is_empty = length.count == 1 && length.all[0]->opcode == OP_ICONST_0;
        return (struct jvm_value){ is_empty ? NATURE_IMMUTABLE : NATURE_ARRAY, .is_fresh = true };
    }
    case OP_GETSTATIC:
    case OP_GETFIELD:
        return judge_read(judge, instruction->constant);
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        return judge_call(judge, maker);
    case OP_INVOKEDYNAMIC: /* A lambda that captures nothing has no state. */
        return instruction->pops ? because(judge, NATURE_UNKNOWN, "what the lambda captures")
                                 : immutable;
    default:
        return unknown;
    }
}

static struct jvm_value judge_sources(struct jvm_judge *judge, const struct jvm_body *body,
                                      struct sources sources)
{
    struct jvm_value value = sources.count ? null : unknown;
    for (unsigned i = 0; i < sources.count; i++) {
        struct maker maker = { body, sources.all[i] };
        if (maker.instruction->opcode >= OP_THIS) {
            value = worse(value, unknown);
            continue;
        }
        value = worse(value, once(judge, maker.instruction, &maker, judge_maker));
        value.is_fresh &= !body->is_stored[maker.instruction - body->code->instructions];
    }
    return value;
}

static struct jvm_value judge_initialisers(struct jvm_judge *judge, const struct jvm_member *field)
{
    const struct jvm_site *sites = jvm_uses_of(judge->uses, field)->initialisers;
    struct jvm_value value = sites ? null : unknown;
    for (const struct jvm_site *site = sites; site; site = site->next) {
        const struct jvm_body *body = body_of(judge, site->method);
        const struct instruction *store =
            &body->code->instructions[bytecode_number(body->code, site->pc)];
        value = worse(value, judge_sources(judge, body, operands_at(body->operands, store, 0)));
    }
    return value;
}

static struct jvm_value judge_held(struct jvm_judge *judge, const void *subject)
{
    const struct jvm_member *field = subject;
    const char *type = field->declared->descriptor;
    g_autofree char *name = *type == 'L' ? g_strndup(type + 1, strlen(type) - 2) : NULL;
    if (name ? jvm_library_class(name) == NATURE_IMMUTABLE : *type != '[')
        return immutable;
    struct jvm_value value = judge_initialisers(judge, field);
    if (value.nature == NATURE_UNKNOWN ||
        (value.is_null && !(field->declared->flags & ACCESS_FINAL))) {
        struct jvm_value declared = judge_type(judge, type);
        value = declared.nature || !value.reason ? declared : value;
    }
    if (value.nature != NATURE_UNMODIFIABLE)
        return value;
    struct jvm_value elements = judge_elements(judge, field->declared->signature);
    if (elements.nature == NATURE_UNKNOWN)
        return because(judge, NATURE_UNMODIFIABLE, "its elements may not be");
    return is_fixed(elements)
               ? (struct jvm_value){ .nature = NATURE_UNMODIFIABLE }
               : because(judge, NATURE_UNSAFE, "unmodifiable, but its elements are not");
}

struct jvm_value jvm_judge_field(struct jvm_judge *judge, const struct jvm_member *field)
{
    return once(judge, field->first_copy, field->first_copy, judge_held);
}

struct jvm_judge *jvm_judge_new(struct jvm_program *program, const struct jvm_uses *uses)
{
    struct jvm_judge *judge = g_new(struct jvm_judge, 1);
    *judge = (struct jvm_judge){
        .program = program,
        .uses = uses,
        .verdicts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .bodies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)jvm_body_free),
        .reasons = g_string_chunk_new(1 << 12),
    };
    return judge;
}

void jvm_judge_free(struct jvm_judge *judge)
{
    g_hash_table_unref(judge->verdicts);
    g_hash_table_unref(judge->bodies);
    g_string_chunk_free(judge->reasons);
    g_free(judge);
}
