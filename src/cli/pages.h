/* pages: the file that a page is written to. */
#pragma once

#include "base/atomic_file.h"

/* A path of - is the standard output. A file that exists is replaced only if tare wrote it as a
 * page, or if it is named like a page and the user chose that name. */
bool pages_open(struct atomic_file *output, const char *path, bool is_chosen, GError **err);
