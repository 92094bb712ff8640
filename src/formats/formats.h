/* formats: the files of other tools. Each is one source file, and one row of the table. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

struct format {
    const char *name, *purpose;
    /* Write errors are left in the stream. */
    bool (*write)(FILE *out, const struct profile *profile, GError **err);
};

extern const struct format formats[]; /* Ends at one without a name. */

const struct format *formats_find(const char *name, GError **err); /* The name may be NULL. */

bool perfetto_write(FILE *out, const struct profile *profile, GError **err);
