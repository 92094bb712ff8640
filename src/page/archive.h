/* archive: all that a page knows, as one compressed block that web/archive.js reads. It is a JSON
 * object, followed by the tables of numbers that would be too large and slow as JSON. */
#pragma once

#include "report/text/nullable.h"
#include "report/text/text.h"

#include <jansson.h>

enum coding {
    CODING_WHOLE,  /* Zigzag LEB128. */
    CODING_RISING, /* The same, of the step from the row before. */
    CODING_REAL,   /* The eight bytes of a double, so that sums equal the terminal's. */
};

struct field {
    const char *name;
    enum coding coding;
};

typedef struct archive Archive;
struct records; /* A table of numbers, which belongs to its archive. */

struct archive *archive_new(void);
void archive_free(struct archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

void archive_set(struct archive *archive, const char *key, json_t *value); /* Takes the value. */
json_t *archive_get(const struct archive *archive, const char *key);       /* Lends it. */
/* The fields end at one without a name, and must outlive the archive. */
struct records *archive_records(struct archive *archive, const char *key,
                                const struct field *fields);
void records_add(struct records *records, const double *row);
#define RECORDS_ADD(records, ...) records_add(records, (const double[]){ __VA_ARGS__ })

/* As base64, in which no name from a profile can mean anything to HTML. */
char *archive_encode(const struct archive *archive);

/* Both give null for NULL. Control characters are escaped, as on a terminal. */
json_t *archive_text(const char *text);
json_t *archive_take_text(char *text); /* Frees it. */
