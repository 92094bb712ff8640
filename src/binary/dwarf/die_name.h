/* die_name: what to call the function that a debug entry describes. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

struct die_names;
struct die_names *die_names_new(GStringChunk *strings); /* Keeps the names that it makes there. */
void die_names_free(struct die_names *names);

/* Its linkage name, or else its name within its namespaces and classes. NULL if it has neither. */
const char *die_name(struct die_names *names, Dwarf_Die *die);

/* Returns its name without scope or template arguments, or "" if it has none. The caller frees it.
 */
char *die_bare_name(Dwarf_Die *die);
/* Whether the symbol, which may be mangled, is that of a function with the entry's bare name. */
bool die_matches_symbol(Dwarf_Die *die, const char *symbol);

enum { DIE_MAX_DEPTH = 1000 }; /* Entries nested deeper are ignored. */
