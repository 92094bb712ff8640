/* linker_folds: the functions that gold or mold folded with --icf, and whose symbols they dropped.
 */
#pragma once

#include "binary/functions/symtab.h"

/* Appends to `names` the functions that the debug data places at the address of `function`, if
 * there are several. Names may be mangled, may repeat and may include the function's own. Each is a
 * copy, which the array must free. */
void linker_folds_find(struct binary *binary, const struct symbol *function, GPtrArray *names);
