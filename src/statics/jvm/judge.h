/* jvm_judge: what the two halves of jvm_values.h share. jvm_values.c judges by code, jvm_types.c by
 * types, and each needs the other, since a class is as mutable as what its fields are given. */
#pragma once

#include "statics/jvm/method_body.h"
#include "statics/jvm/values.h"

struct jvm_judge {
    struct jvm_program *program;
    const struct jvm_uses *uses;
    GHashTable *verdicts; /* By field, method, class or instruction. */
    GHashTable *bodies;   /* By method. */
    GStringChunk *reasons;
    unsigned depth;
};

static const struct jvm_value unknown = { .nature = NATURE_UNKNOWN };
static const struct jvm_value immutable = { .nature = NATURE_IMMUTABLE };

bool jvm_is_fixed(struct jvm_value value);
/* The one that deserves more of a look. Unknown comes just below what is surely unsafe. */
struct jvm_value jvm_worse(struct jvm_value a, struct jvm_value b);
struct jvm_value jvm_because(struct jvm_judge *judge, enum jvm_nature nature, const char *format,
                             ...) G_GNUC_PRINTF(3, 4);

/* Judges each thing once. One that depends on itself, or lies too deep, is unknown there. */
struct jvm_value jvm_judge_once(struct jvm_judge *judge, const void *key, const void *subject,
                                struct jvm_value (*work)(struct jvm_judge *, const void *));
const struct jvm_body *jvm_judge_body(struct jvm_judge *judge, const struct jvm_member *method);

/* Unless it is exact, the object may be of a subclass. */
struct jvm_value jvm_judge_class(struct jvm_judge *judge, const char *name, bool is_exact);
/* Of the type at the start of a descriptor or signature. */
struct jvm_value jvm_judge_type(struct jvm_judge *judge, const char *type);
/* Of the arguments of a generic type, such as the K and V of a Map<K, V>. Accepts NULL. */
struct jvm_value jvm_judge_elements(struct jvm_judge *judge, const char *signature);
