#include "statics/jvm/method_body.h"

static bool *find_stored(const struct jvm_body *body)
{
    const struct jvm_instruction *all = body->code->instructions;
    bool *is_stored = g_new0(bool, body->code->count);
    for (unsigned i = 0; i < body->code->count; i++) {
        if (all[i].opcode != OP_PUTSTATIC && all[i].opcode != OP_PUTFIELD)
            continue;
        struct value_sources sources = operands_at(body->operands, &all[i], 0);
        for (unsigned n = 0; n < sources.count; n++)
            if (sources.all[n]->opcode < OP_THIS)
                is_stored[sources.all[n] - all] = true;
    }
    return is_stored;
}

struct jvm_body *jvm_body_new(const struct jvm_member *method)
{
    struct jvm_body *body = g_new(struct jvm_body, 1);
    body->code = bytecode_read(method->class->file, method->declared, NULL);
    g_assert_nonnull(body->code);
    body->operands = operands_trace(body->code);
    body->is_stored = find_stored(body);
    return body;
}

void jvm_body_free(struct jvm_body *body)
{
    g_free(body->is_stored);
    operands_free(body->operands);
    bytecode_free(body->code);
    g_free(body);
}
