/* jvm_guards: which instructions of a method run under a lock that the method takes. */
#pragma once

#include "statics/jvm/operands.h"

/* From the weakest. An instance's lock guards a static field only if there is no other instance. */
enum jvm_guard { GUARD_NONE, GUARD_INSTANCE, GUARD_SHARED, GUARD_COUNT };

/* A jvm_guard for each instruction, to be freed with g_free. */
uint8_t *jvm_guards_find(const struct bytecode *code, const struct operands *operands);
