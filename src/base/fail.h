/* fail: reports an error as a sentence for the user. `err` may be NULL. */
#pragma once

#include <glib.h>

/* Sets `*err` to the formatted message. Returns NULL, so that a function which returns a pointer or
 * a bool can end with `return fail(...)`. */
void *fail(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Does the same as fail(), and appends a colon and the description of errno. The error's code is
 * errno. */
void *fail_errno(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);
