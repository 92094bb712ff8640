/* name: takes C++ names apart, and matches names against the GLOB that options take. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns whether `name` equals `glob` or matches it as a shell pattern. */
bool name_matches(const char *glob, const char *name);
/* Like name_matches, but a function's name may also match without its parameters. */
bool name_matches_function(const char *glob, const char *name);

/* Returns the name up to its last parentheses, or NULL if it has none. The caller frees it. */
char *name_without_parameters(const char *name);
/* Returns the name with "..." between each outermost pair of `open` and `close`, where that is
 * shorter. A name whose brackets do not balance is left as it is. The caller frees the result. */
char *name_empty_brackets(const char *name, char open, char close);

/* A part of a name between two "::". */
struct name_part {
    GString *word;
    /* Its template arguments and parameters, each with whatever follows it, such as " const". */
    GPtrArray *brackets;
};

/* Returns an array of struct name_part, without the return type and anonymous namespaces, or NULL
 * if `name` is not a well-formed C++ name. Words before the brackets are taken for a return type
 * only in a template, or if `is_function`: in a zone's name, such as "load level(3)", they are
 * none. The caller frees the array, which owns the parts. */
GArray *name_split(const char *name, bool is_function);
