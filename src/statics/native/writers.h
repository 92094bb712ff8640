/* writers: finds the code that writes each variable or takes its address, and the callers of the
 * C library's functions that have hidden state. */
#pragma once

#include "statics/native/targets.h"

/* One module to search. */
struct searched_module {
    const struct code *code;
    const GArray *targets;
    bool is_named, is_listed; /* See module_role. */
};

/* Adds writers to the entries of all modules' targets, and adds an entry for each function with
 * hidden state that is called. A variable without a type that is used as a lock becomes one.
 * `routines` is the result of code_link. Returns an array of unprotected_write. */
GArray *writers_find(const GArray *modules, const GPtrArray *routines, struct audit *audit);
