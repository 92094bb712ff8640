/* tokenizer: parses a line from left to right, however it is spaced. The tokenizer_take
 * functions skip blanks, and advance `*at` past what they recognise. If they recognise nothing,
 * they leave it unchanged. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static inline char *tokenizer_skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return (char *)text;
}

/* Reads a decimal number of at most 10^30, which must be followed by a blank or the end of the
 * line. The decimal mark may be a point or a comma. A number such as 1,234 is refused, because
 * its comma could separate thousands. */
bool tokenizer_take_number(char **at, double *number);
/* Reads up to `limit` non-negative numbers into `amounts`, and returns how many it read. */
int tokenizer_take_amounts(char **at, double *amounts, int limit);
/* Consumes `word` if the text starts with it. */
bool tokenizer_take(char **at, const char *word);
/* Replaces no-break spaces, which come with text copied from a web page, with plain ones.
 * Returns the new size. */
size_t tokenizer_replace_nbsp(char *text, size_t size_bytes);
/* Returns whether the regular expression matches in `text`, which may hold any bytes. ^ and $
 * match at every line. */
bool tokenizer_matches(const char *pattern, const char *text, size_t size_bytes);
/* Matches `line` against `pattern`, which is compiled into `*compiled` on the first call.
 * Returns NULL if it does not match. Otherwise returns the whole match and then each group, with
 * "" for an unused group. Free the result with g_strfreev. */
char **tokenizer_match_groups(GRegex **compiled, const char *pattern, const char *line);
