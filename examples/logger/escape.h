#pragma once

#include <stddef.h>

/* Copies text with a backslash before each quote, and returns the length of the copy. */
size_t escape(char *to, const char *text);
