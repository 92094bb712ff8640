/* words: takes a line apart from the left, whatever its spacing. A take that fails moves nothing.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static inline char *words_skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return (char *)text;
}

/* A decimal number up to 10^30 in size, with a point or a comma, which a blank or the end follows.
 * One such as 1,234 is ambiguous, and is not taken. */
bool words_take_number(char **at, double *number);
/* As many as there are, up to a limit. None may be negative. */
int words_take_amounts(char **at, double *amounts, int limit);
bool words_take(char **at, const char *word);
/* Replaces the no-break spaces of a web page with plain ones, and returns the new size. */
size_t words_plain_spaces(char *text, size_t size_bytes);
/* Whether a pattern matches in any bytes. ^ and $ match at each line. */
bool words_match(const char *pattern, const char *text, size_t size_bytes);
/* The same for one line, with the pattern compiled once. Gives the groups, or NULL. */
char **words_groups(GRegex **compiled, const char *pattern, const char *line);
