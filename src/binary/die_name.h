/* die_name: what to call the function that a debug entry describes. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

struct die_names;
struct die_names *die_names_new(GStringChunk *strings); /* Keeps the names that it makes there. */
void die_names_free(struct die_names *names);

/* Its linkage name, or else its name within its namespaces and classes. NULL if it has neither. */
const char *die_name(struct die_names *names, Dwarf_Die *die);

enum { DIE_MAX_DEPTH = 1000 }; /* Entries nested deeper are ignored. */
