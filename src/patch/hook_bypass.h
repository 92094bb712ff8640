/* hook_bypass: a quick test at the start of a hook, which spares the usual call its handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Lets a call skip the handler if its first argument points at a 32-bit word with this value. */
struct hook_bypass {
    bool is_allowed;
    int8_t value;
};
