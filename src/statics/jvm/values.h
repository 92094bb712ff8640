/* jvm_values: whether the object in a field can change, going by the field's type, by the code that
 * initialises it, and by the fields of the object's own class. */
#pragma once

#include "statics/jvm/known_classes.h"
#include "statics/jvm/uses.h"

struct jvm_value {
    enum jvm_nature nature; /* Never a view. */
    /* A few words on an unknown or unsafe one, or on the elements of one that is unmodifiable. They
     * live as long as the judge, and may be NULL. */
    const char *reason;
    bool is_null;
    bool is_fresh; /* It was made on the spot, so no other field is known to share it. */
};

typedef struct jvm_judge JvmJudge;

struct jvm_judge *jvm_judge_new(struct jvm_program *program, const struct jvm_uses *uses);
void jvm_judge_free(struct jvm_judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JvmJudge, jvm_judge_free)

/* Of every object that is stored in a static field, by its initialiser or by other code. */
struct jvm_value jvm_judge_stores(struct jvm_judge *judge, const struct jvm_member *field);
/* Of what its initialiser puts there. */
struct jvm_value jvm_judge_field(struct jvm_judge *judge, const struct jvm_member *field);
