/* values: whether the object in a field can change. The answer comes from the field's type, from
 * the code that stores into it, and from the fields of the object's own class. */
#pragma once

#include "statics/jvm/judge.h"

/* Judges the object that the field's initialiser or constructors store. */
struct jvm_value jvm_judge_field(struct jvm_judge *judge, const struct jvm_member *field);
/* Judges every object that is stored in a static field, by its initialiser or by other code. */
struct jvm_value jvm_judge_stores(struct jvm_judge *judge, const struct jvm_member *field);
