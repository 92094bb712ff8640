/* source_text: a source file's text, the same however it was saved or copied. */
#pragma once

#include <glib.h>

enum { SOURCE_TEXT_MAX_BYTES = 64 << 20 };

/* Without a byte-order mark or carriage returns. NULL unless it is a readable, regular file within
 * the limit. */
char *source_text_read(const char *path);
char *source_text_digest(const char *text); /* In hex. */
