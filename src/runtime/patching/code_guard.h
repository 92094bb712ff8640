/* code_guard: takes patches out before the program changes, drops or moves the code that they are
 * in. Memory that holds no patch, such as a JIT compiler's, costs only a few comparisons. */
#pragma once

#include "runtime/runtime.h"

/* Each of these is called before the system call that it is named for. */
void code_guard_before_protect(uint64_t addr, size_t size_bytes, int protection);
void code_guard_before_advice(uint64_t addr, size_t size_bytes, int advice);
void code_guard_before_move(uint64_t addr, size_t size_bytes); /* For mremap's source. */
void code_guard_before_open(const char *path, int flags);

/* Whether unmapping these pages, or mapping others there, would concern a patch. If so, the caller
 * makes the call itself and then, if it has succeeded, calls code_guard_after_replace(). */
bool code_guard_covers(uint64_t addr, size_t size_bytes);
void code_guard_after_replace(uint64_t addr, size_t size_bytes);

/* Takes every module's counters out for good. */
void code_guard_stop_counting(enum withdrawal reason);
