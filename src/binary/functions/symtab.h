/* symtab: the functions of one binary. They come from its symbols, the symbols of its debug file,
 * its PLT and .eh_frame. Everything here lives as long as the binary. */
#pragma once

#include "binary/binary.h"
#include "binary/functions/symbol.h"

struct symtab;
/* Returns the functions of `binary`, and never NULL. A stripped file is not an error. */
const struct symtab *symtab_of(struct binary *binary);
/* Whether symtab_of() would return at once. */
bool symtab_is_read(struct binary *binary);
/* Returns all the functions in address order, and sets `count`. They never overlap:
 *
 * - Symbols at one address become one entry, with the most familiar name.
 * - If one symbol lies inside another, the rest of the outer one is listed as a part of it.
 * - The resolver of an ifunc is named "function.resolver".
 * - A symbol whose size is unknown is left out. */
const struct symbol *symtab_all(const struct symtab *tab, size_t *count);
/* Returns the function that covers `addr`, or NULL. It never guesses from the nearest symbol. */
const struct symbol *symtab_at(const struct symtab *tab, uint64_t addr);
/* Whether only the exported functions have names. */
bool symtab_is_stripped(const struct symtab *tab);
