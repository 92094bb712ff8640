/* aliases: the other functions that run the same code as a given one, because a compiler or linker
 * has folded identical functions together. */
#pragma once

#include "binary/functions/symtab.h"

/* Returns their demangled names in alphabetical order, as a list that may be empty. It leaves out
 * other names for the same function, such as __libc_malloc for malloc. The caller frees it. */
GStrv aliases_of(struct binary *binary, const struct symbol *function);
