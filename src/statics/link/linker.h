/* linker: joins object files and archives in memory, so that the audit can read them as it reads a
 * linked program. */
#pragma once

#include "statics/link/linkage.h"

/* `paths` ends at NULL. A symbol that no object defines becomes an import. Fails if a file is
 * damaged, holds no machine code, or is too large. */
struct linkage *linker_join(const char *const *paths, GError **err);
