/* classes: what kind of state a native variable is, by its section, type and name. */
#pragma once

#include "statics/audit.h"
#include "statics/link/variables.h"

/* Before its writers are known. */
enum audit_class classes_judge(const struct linkage *linkage, const struct variable *variable);
/* Whether a compiler, a linker or their libraries made it, and not the programmer. */
bool classes_is_toolchains(const struct variable *variable, enum audit_class class);
