/* aliases: the other functions that run the same code as a given one, because a compiler or linker
 * has folded identical functions together. */
#pragma once

#include "binary/functions/symtab.h"

/* Returns the demangled names of the functions that were folded into `function`, in alphabetical
 * order. The list may be empty, and the caller frees it. It leaves out other names for the same
 * function, such as __libc_malloc for malloc. */
GStrv aliases_of(struct binary *binary, const struct symbol *function);
