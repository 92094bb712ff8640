/* writers: finds the code that writes each variable or takes its address, and the callers of the
 * C library's functions that have hidden state. */
#pragma once

#include "statics/targets.h"

/* Adds writers to the targets' entries. One without a type that is used as a lock becomes one. */
void writers_find(const struct code *code, const GArray *targets, struct audit *audit);
void writers_find_in_libc(const struct code *code, struct audit *audit);
