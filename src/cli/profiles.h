/* profiles: finds and loads the profile that a command was given. */
#pragma once

#include "profile/profile.h"

/* Without a path, the newest profile in the current folder. */
struct profile *profiles_load(const char *path, GError **err);
