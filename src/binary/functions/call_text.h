/* call_text: reads the name of a called function from C, C++ or Rust source text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the unqualified name in the call that a line table places at this column of the line,
 * counting from 1. Compilers point at the start of the name or at the opening parenthesis. NULL if
 * no call is written there. The caller frees the name. */
char *call_text_callee(const char *line, size_t column);
/* Whether one of the lines, which end at a NULL, defines a Rust function of this name. */
bool call_text_defines_rust_function(char *const *lines, const char *name);
