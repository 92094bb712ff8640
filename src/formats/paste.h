/* paste: a text that people have put together, from one or more tables, headings, and what `time`
 * printed. Each table is a part, and only the wanted one is kept. */
#pragma once

#include "formats/formats.h"

typedef struct paste Paste;

struct paste *paste_new(struct reading *reading);
void paste_free(struct paste *paste);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Paste, paste_free)

char *paste_line(struct paste *paste); /* The next, without blanks at its ends. */
int64_t paste_line_number(const struct paste *paste);
bool paste_is_prompt(const char *line);   /* The shell's, with or without a command. */
bool paste_is_ellipsis(const char *line); /* Such as "...", for rows that were left out. */
/* Whether the line is one of those that `time` prints, which is then kept. */
bool paste_take_time(struct paste *paste, const char *line);
/* For a line that is no part of a table. */
void paste_prose(struct paste *paste, const char *line);
/* For a row that comes after this line has ended its table. Always fails. */
bool paste_refuse_break(struct paste *paste, int64_t line, GError **err);

/* Begins a part here, and returns its number. */
int paste_mark_part(struct paste *paste);
/* The last part has proved to be more of the one before. */
void paste_unmark_part(struct paste *paste);
/* What to put a part in. That lasts until the next call. */
struct intake *paste_intake(struct paste *paste, int part);
struct intake *paste_begin_part(struct paste *paste); /* Marks it and gives its intake. */
/* Fails unless it is clear which part is wanted. */
bool paste_finish(struct paste *paste, GError **err);
