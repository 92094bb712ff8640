/* name: the GLOB that options take. */
#pragma once

#include <stdbool.h>

bool name_matches(const char *glob, const char *name);
/* The same, for a function's name with or without its parameters. */
bool name_matches_function(const char *glob, const char *name);
char *name_without_parameters(const char *name); /* NULL if it has none. */
