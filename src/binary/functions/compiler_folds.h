/* compiler_folds: the functions that a compiler folded into another, leaving no symbol at its
 * address. */
#pragma once

#include "binary/functions/symtab.h"

/* Appends to `names` the functions that were folded into `function`, as far as the debug data and
 * the source files tell. Names may be mangled and may repeat. Each is a copy, which the array must
 * free. */
void compiler_folds_find(struct binary *binary, const struct symbol *function, GPtrArray *names);
