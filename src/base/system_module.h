/* system_module: tells the system's programs and libraries from the user's own. */
#pragma once

#include <stdbool.h>

/* Whether the file lies in one of the system's folders, or is a GPU vendor's library. The path
 * must be absolute, with its symbolic links resolved. */
bool is_system_module(const char *path);
