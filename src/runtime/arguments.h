/* arguments: checks the pointers that a program passes to a system call before we follow them. With
 * a bad one the call must fail with EFAULT, and not crash in the runtime. */
#pragma once

#include <stdbool.h>

bool arguments_can_read_string(const char *text);
/* For a list of strings that ends with NULL, such as an environment. The list may be NULL. */
bool arguments_can_read_list(char *const *list);
