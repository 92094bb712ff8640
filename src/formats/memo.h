/* memo: remembers what recent texts came to, for a stream that repeats itself. A text may be
 * forgotten at any time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct memo_value {
    int32_t function;
    uint64_t addr;
};

struct memo *memo_new(void); /* For g_free. */

/* Texts should differ in their length or in their first bytes. NULL if it is not remembered. */
const struct memo_value *memo_find(struct memo *memo, const char *text);
/* For the text that the last call did not find, which may have been changed since. */
void memo_keep(struct memo *memo, struct memo_value value);
