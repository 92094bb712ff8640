/* paste: a text that people have put together, from one or more tables, headings, and what `time`
 * printed. Each table is a part, and only the wanted one is kept. */
#pragma once

#include "formats/formats.h"

typedef struct paste Paste;

struct paste *paste_new(struct reading *reading);
void paste_free(struct paste *paste);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paste, paste_free)

/* The next line, without blanks at its ends, and with plain spaces for those of a web page. */
char *paste_line(struct paste *paste);
/* For a line that is no part of a table. */
void paste_prose(struct paste *paste, const char *line);
/* Returns what to put the part in. That lasts until the next part. */
struct intake *paste_begin_part(struct paste *paste);
/* Fails unless it is clear which part is wanted. */
bool paste_finish(struct paste *paste, GError **err);
