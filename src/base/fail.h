/* fail: errors as sentences for the user. */
#pragma once

#include <glib.h>

/* Sets *err and returns NULL, which also reads as false. */
void *fail(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, followed by a colon and the meaning of errno. */
void *fail_errno(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);
