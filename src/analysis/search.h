/* search: the functions that a user means by a name, a part of one, or a glob. */
#pragma once

#include "analysis/scope.h"

/* Of int32_t, in the profile's order. Parts of names count only if nothing matches as a whole, and
 * then in either case. A function also matches by any of its aliases. */
GArray *search_functions(const struct profile *profile, const char *pattern);
