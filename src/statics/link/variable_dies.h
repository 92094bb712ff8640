/* variable_dies: adds what DWARF says to variables that were found in a symbol table. */
#pragma once

#include "statics/link/static_variable.h"

/* Sets the source name, position and type of each variable that the debug data of `binary`
 * describes. `variables` is an array of struct static_variable, sorted by address. New names are
 * stored in `names`. */
void variable_dies_describe(GArray *variables, GStringChunk *names, struct binary *binary);
