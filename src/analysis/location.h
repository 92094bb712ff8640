/* location: a place in the program, which most answers are about. */
#pragma once

#include "profile/profile.h"

struct location {
    int32_t function; /* May be PROFILE_NONE. */
    uint32_t line;
    const char *file;
};

/* Where a function is defined. Accepts PROFILE_NONE. */
struct location location_of_function(const struct profile *profile, int32_t function);
/* The line that a node stands at. Accepts PROFILE_NONE. */
struct location location_of_node(const struct profile *profile, int32_t node);
/* Both give NULL where there is none. */
const struct function *location_function(const struct profile *profile,
                                         const struct location *location);
const struct module *location_module(const struct profile *profile,
                                     const struct location *location);
bool location_is_system(const struct profile *profile, const struct location *location);
/* The compiler puts these into the program, as it does std::mutex::lock at -O0. */
bool location_is_of_cpp_library(const struct function *function);

/* For each node, the one on its stack that a user would hold responsible: the innermost real
 * function outside the system's modules, failing that the innermost real function, failing that
 * PROFILE_NONE. The C++ library's templates are passed over, unless the program's own code was
 * inlined into them. The caller frees the array. */
int32_t *location_find_responsible(const struct profile *profile);
/* That function for a stack, at the line that a user wrote. Accepts PROFILE_NONE. */
struct location location_of_responsible(const struct profile *profile, const int32_t *responsible,
                                        int32_t top);
