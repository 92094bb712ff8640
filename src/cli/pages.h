/* pages: opens the file for an HTML page, without overwriting something else by mistake. */
#pragma once

#include "base/atomic_file.h"

/* Opens `path`, where "-" is standard output. An existing file is replaced only if it is a page
 * that tare wrote, or if it has an HTML suffix and the user named it (`is_chosen`). */
bool pages_open(struct atomic_file *output, const char *path, bool is_chosen, GError **err);
