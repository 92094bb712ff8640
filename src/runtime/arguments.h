/* arguments: checks a pointer that the program passes to a system call, before the runtime follows
 * it. A bad pointer must make the call fail with EFAULT, and not crash the runtime. */
#pragma once

#include <stdbool.h>

/* Returns whether all of the string, including its terminating zero, can be read. */
bool arguments_can_read_string(const char *text);
/* Returns whether a NULL-terminated list, such as an environment, and all its strings can be read.
 * A NULL list counts as readable. */
bool arguments_can_read_list(char *const *list);
