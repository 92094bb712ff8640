#pragma once

/* A C++ or Rust name as people write it, with its parameters; any other name unchanged. The caller
 * frees it with g_free. */
char *demangle(const char *symbol);
