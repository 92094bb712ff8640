#pragma once

#include <stdbool.h>

bool demangle_is_mangled(const char *symbol);
/* A C++ or Rust name as people write it, with its parameters; any other name unchanged. The caller
 * frees it with g_free. */
char *demangle(const char *symbol);
