/* text_escape: makes a name from a profile safe to print. */
#pragma once

/* Returns a copy of `text` in which every character that could control a terminal, break a line or
 * reorder the text is written as \x1b or \u202e. Accepts any bytes. The caller frees the copy. */
char *text_escape(const char *text);
