/* merge: several profiles as one. */
#pragma once

#include "profile/profile.h"

/* Adds the other's runs, with all that they hold. Where both describe the same module or function,
 * the first description stays, but a function gains the place in the source that it lacked. */
void profile_append(struct profile *profile, const struct profile *other);
