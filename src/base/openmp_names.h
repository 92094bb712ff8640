/* openmp_names: recognises OpenMP's libraries by their names. */
#pragma once

#include <stdbool.h>

/* Returns whether a file of this name is the OpenMP library of GCC, LLVM or Intel. Python's wheels
 * add a hash to the name, as in libgomp-a34b3233.so.1. */
bool openmp_is_library(const char *file_name);
/* Returns whether it is libc, the loader or the vDSO, which are all that such a library calls. */
bool openmp_is_support(const char *file_name);
