/* call_text: reads the name of a called function from C, C++ or Rust source text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the unqualified name of the function that is called at `column` of `line`, or NULL if no
 * call is written there. The column counts from 1 and comes from a line table, in which compilers
 * point at the start of the name or at the opening parenthesis. The caller frees the name. */
char *call_text_callee(const char *line, size_t column);
/* Whether one of `lines`, a NULL-terminated array, defines a Rust function called `name`. */
bool call_text_defines_rust_function(char *const *lines, const char *name);
