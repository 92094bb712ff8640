/* jvm_body: a method's code, with the flow of its values. */
#pragma once

#include "statics/jvm/operands.h"
#include "statics/jvm/program.h"

struct jvm_body {
    struct bytecode *code;
    struct operands *operands;
    bool *is_stored; /* By instruction: whether what it makes goes into a field. */
};

/* The method must have code that is known to be sound. */
struct jvm_body *jvm_body_new(const struct jvm_member *method);
void jvm_body_free(struct jvm_body *body);
