/* memo: remembers what recent texts came to, for a stream that repeats itself. A text may be
 * forgotten at any time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct memo Memo;

struct memo_value {
    int32_t function;
    uint64_t addr;
};

struct memo *memo_new(void);
void memo_free(struct memo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Memo, memo_free)

/* Texts should differ in their length or in their first bytes. NULL if it is not remembered. */
const struct memo_value *memo_find(struct memo *memo, const char *text);
/* For the text that the last call did not find, which may have been changed since. */
void memo_keep(struct memo *memo, struct memo_value value);
