/* suspects: which threads ran the writers, by a profile, and so which entries look like races. */
#pragma once

#include "profile/profile.h"
#include "statics/audit.h"

/* The audited programs and libraries, to be told from other modules of the profile. */
struct audited_module {
    const char *path, *build_id; /* From audit_string. */
};

/* The writers of objects and JVM code are matched by name in all of the profile's modules. Fails if
 * modules are given and the profile has none of them. */
bool suspects_find(struct audit *audit, const struct profile *profile, const GArray *modules,
                   GError **err);
