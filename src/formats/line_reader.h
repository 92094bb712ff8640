/* line_reader: reads a file or standard input, plain or gzipped, line by line or all at once. It
 * removes a byte-order mark and converts UTF-16 to UTF-8. Lines may end in LF, CRLF or CR.
 *
 * After a read error, every function behaves as at the end of the input. Call line_reader_check
 * to tell the two apart. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    LINE_READER_HEAD_BYTES = 1 << 20,
    LINE_READER_MAX_LINE_BYTES = 16 << 20,
    LINE_READER_MAX_WHOLE_BYTES = 1 << 30
};
#define LINE_READER_MAX_BYTES (INT64_C(64) << 30)

typedef struct line_reader LineReader;

struct line_reader *line_reader_open(const char *path, GError **err); /* "-" is standard input. */
void line_reader_free(struct line_reader *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineReader, line_reader_free)

/* Returns up to LINE_READER_HEAD_BYTES from the start, for detecting the format. The buffer is
 * null-terminated. Call it before reading any line. */
const char *line_reader_head(const struct line_reader *input, size_t *size_bytes);
bool line_reader_is_compressed(const struct line_reader *input);
/* Returns the next line without trailing white space, and with no-break spaces made plain.
 * Returns NULL at the end. The caller may modify the line, which is valid until the next call. */
char *line_reader_next(struct line_reader *input);
/* The number of the last line returned, from 1. It is 0 before the first. */
int64_t line_reader_line_number(const struct line_reader *input);
/* Returns the whole input, which the reader owns. Returns NULL on an error, or above
 * LINE_READER_MAX_WHOLE_BYTES. */
const uint8_t *line_reader_whole(struct line_reader *input, size_t *size_bytes);
/* Returns false and sets `err` if any read has failed. */
bool line_reader_check(const struct line_reader *input, GError **err);
