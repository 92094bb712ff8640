/* pasted_text: handles text that a person has put together, such as a lab report with several of
 * a profiler's tables, headings, shell prompts and the output of `time`.
 *
 * A reader parses its own tables, and passes every other line to pasted_text_take_prose. Each
 * profile in the text is a "part", numbered from 1. Only the part that --part selects is kept.
 * The last line of prose before a part is its heading, which helps the user choose. */
#pragma once

#include "formats/formats.h"

typedef struct pasted_text PastedText;

struct pasted_text *pasted_text_new(struct reading *reading);
void pasted_text_free(struct pasted_text *pasted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PastedText, pasted_text_free)

/* Returns the next line without leading or trailing blanks, or NULL at the end. */
char *pasted_text_next_line(struct pasted_text *pasted);
int64_t pasted_text_line_number(const struct pasted_text *pasted);
/* Returns whether `line` is a shell prompt, with or without a command. */
bool pasted_text_is_prompt(const char *line);
/* Returns whether `line` is an ellipsis that stands for omitted rows. */
bool pasted_text_is_ellipsis(const char *line);
/* If `line` is a "real", "user" or "sys" line from `time`, records it and returns true. */
bool pasted_text_take_time(struct pasted_text *pasted, const char *line);
/* Takes a line that belongs to no table. It may be output of `time`, or the heading of the next
 * part. */
void pasted_text_take_prose(struct pasted_text *pasted, const char *line);
/* Reports that a table's rows continue, although `line` seemed to end it. Always returns false. */
bool pasted_text_refuse_break(struct pasted_text *pasted, int64_t line, GError **err);

/* Starts a new part at the current line, and returns its number. */
int pasted_text_mark_part(struct pasted_text *pasted);
/* Undoes the last pasted_text_mark_part, when that table turns out to continue the part before
 * it. */
void pasted_text_unmark_part(struct pasted_text *pasted);
/* Returns the builder for `part`. For a part that was not selected, this is a scratch builder
 * that is valid until the next call. */
struct profile_builder *pasted_text_builder(struct pasted_text *pasted, int part);
/* Starts a new part, and returns its builder. */
struct profile_builder *pasted_text_begin_part(struct pasted_text *pasted);
/* Call this after the last line. It attaches the output of `time` to the selected part. It
 * fails, and lists the parts, if there are several and none was selected. */
bool pasted_text_finish(struct pasted_text *pasted, GError **err);
