/* source_text: reads a source file in a normal form, so that copies with different line endings
 * compare equal. */
#pragma once

#include <glib.h>

enum { SOURCE_TEXT_MAX_BYTES = 64 << 20 };

/* Returns the text at `path` without a byte-order mark, carriage returns or NUL bytes. Returns NULL
 * unless it is a readable, regular file within the size limit. The caller frees the text. */
char *source_text_read(const char *path);
/* Returns a digest of `text` in hex, by which to notice edits. The caller frees it. */
char *source_text_digest(const char *text);
