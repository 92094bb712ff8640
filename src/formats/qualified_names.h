/* qualified_names: keeps functions of the same name apart in formats that know a function only by
 * its name. A writer adds a suffix to such names, and a reader takes it off again:
 *
 *     helper [at a.c:12]    helper [module libx.so]    helper [module prog+0x1130]
 *     helper [namesake 2] */
#pragma once

#include "analysis/scope.h"

/* Returns an array that owns the name to export for each function of the profile. A name gets a
 * suffix only if another function in the scope has it too. If the format `has_places`, meaning that
 * it records each function's module and file, those already tell most functions apart. */
GPtrArray *qualified_names(const struct scope *scope, bool has_places);

/* Removes a suffix from the name of `function`, a row of `profile`, and sets the file, line or
 * address that it gives. The name as written is kept as its symbol. Returns the module that it
 * names, owned by the profile, or NULL. */
const char *qualified_name_parse(struct profile *profile, struct function *function);
