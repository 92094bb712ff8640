#include "statics/jvm/mutators.h"

#include "statics/jvm/guards.h"

static const struct jvm_instruction *only_source(struct value_sources sources)
{
    return sources.count == 1 ? sources.all[0] : NULL;
}

static bool is_this(struct value_sources sources)
{
    return sources.count == 1 && sources.all[0]->opcode == OP_THIS;
}

/* Whether the value is read from a field of `this` that holds something not meant for threads. */
static bool is_unsafe_part(struct jvm_judge *judge, const struct jvm_body *body,
                           struct value_sources sources)
{
    const struct jvm_instruction *read = only_source(sources);
    if (!read || read->opcode != OP_GETFIELD || !is_this(operands_first(body->operands, read)))
        return false;
    const struct jvm_member *field = jvm_program_resolve(judge->program, read->constant);
    return field && jvm_judge_field(judge, field).nature >= NATURE_COLLECTION;
}

static bool call_changes_this(struct jvm_judge *judge, const struct jvm_body *body,
                              const struct jvm_instruction *call)
{
    bool is_static = call->opcode == OP_INVOKESTATIC;
    int changed = jvm_changed_operand(call->constant, is_static);
    if (changed >= 0 && changed < call->pops)
        return is_unsafe_part(judge, body,
                              operands_at(body->operands, call, call->pops - 1 - changed));
    const struct jvm_member *callee =
        is_static ? NULL : jvm_program_resolve(judge->program, call->constant);
    if (!callee)
        return false;
    struct value_sources object = operands_first(body->operands, call);
    return (is_this(object) || is_unsafe_part(judge, body, object)) &&
           jvm_is_mutator(judge, callee);
}

static bool changes_this(struct jvm_judge *judge, const struct jvm_body *body,
                         const struct jvm_instruction *instruction)
{
    const struct jvm_member *field = NULL;
    switch (instruction->opcode) {
    case OP_PUTFIELD:
        field = jvm_program_resolve(judge->program, instruction->constant);
        return field && !(field->declared->flags & ACCESS_VOLATILE) &&
               is_this(operands_first(body->operands, instruction));
    case OP_IASTORE ... OP_SASTORE:
        return is_unsafe_part(judge, body, operands_first(body->operands, instruction));
    case OP_INVOKEVIRTUAL ... OP_INVOKEINTERFACE:
        return call_changes_this(judge, body, instruction);
    default:
        return false;
    }
}

/* Here the object's own lock counts too, since a static field holds one object. */
static struct jvm_value judge_method(struct jvm_judge *judge, const void *method)
{
    const struct jvm_body *body = jvm_judge_body(judge, method);
    g_autofree uint8_t *guards = jvm_guards_find(body->code, body->operands);
    for (unsigned i = 0; i < body->code->count; i++)
        if (guards[i] == GUARD_NONE && changes_this(judge, body, &body->code->instructions[i]))
            return (struct jvm_value){ .nature = NATURE_UNSAFE };
    return immutable;
}

bool jvm_is_mutator(struct jvm_judge *judge, const struct jvm_member *method)
{
    return method->declared->code &&
           jvm_judge_once(judge, method->declared, method, judge_method).nature == NATURE_UNSAFE;
}
