/* source: the bytes or lines of a profile, plain or gzipped, from a file or standard input. Lines
 * come without their ends or a byte-order mark, with plain spaces, and UTF-16 comes as UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SOURCE_HEAD_BYTES = 1 << 20,
    SOURCE_MAX_LINE_BYTES = 16 << 20,
    SOURCE_MAX_WHOLE_BYTES = 1 << 30
};
#define SOURCE_MAX_BYTES (INT64_C(64) << 30)

typedef struct source Source;

struct source *source_open(const char *path, GError **err); /* "-" is standard input. */
void source_free(struct source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* The start, followed by a null. Only until something has been read. */
const char *source_head(const struct source *source, size_t *size_bytes);
bool source_is_compressed(const struct source *source);
/* The caller may change the line, which lasts until the next. NULL at the end or on a failure. */
char *source_line(struct source *source);
int64_t source_line_number(const struct source *source); /* Of the last one given; or 0. */
/* All of it, which lasts as long as the source. NULL on a failure. */
const uint8_t *source_whole(struct source *source, size_t *size_bytes);
/* Fails if any reading has. */
bool source_check(const struct source *source, GError **err);
