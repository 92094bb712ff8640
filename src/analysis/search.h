/* search: finds the functions that a user means by a name, a part of one, or a glob. */
#pragma once

#include "analysis/scope.h"

/* Returns an array of function indexes (int32_t) in the profile's order. If no whole name or alias
 * matches `pattern`, it is tried as a substring, ignoring case. The caller frees the array. */
GArray *search_functions(const struct profile *profile, const char *pattern);
