/* method_body: a method's decoded instructions, together with where their operands come from. */
#pragma once

#include "statics/jvm/operands.h"
#include "statics/jvm/program.h"

struct jvm_body {
    struct bytecode *code;
    struct operands *operands;
    bool *is_stored; /* For each instruction, whether its result is stored in a field. */
};

/* The method must have code, which bytecode_read has already accepted once. */
struct jvm_body *jvm_body_new(const struct jvm_member *method);
void jvm_body_free(struct jvm_body *body);
