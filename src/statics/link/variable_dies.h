/* variable_dies: adds what DWARF says to variables that were found in a symbol table. */
#pragma once

#include "statics/link/variables.h"

/* Sets the source name, position and type of each variable that the debug data of `binary`
 * describes. The variables must be sorted by address. */
void variable_dies_describe(struct variables *variables, struct binary *binary);
