#include "formats/tokenizer.h"

#include <math.h>

#define FLAGS (G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF)

static bool may_have_thousands(const char *number)
{
    size_t digits = strspn(number, "0123456789");
    return number[digits] == ',' && digits >= 1 && digits <= 3 && *number != '0' &&
           strspn(number + digits + 1, "0123456789") == 3 && !number[digits + 4];
}

bool tokenizer_take_number(char **at, double *number)
{
    char *start = tokenizer_skip_blanks(*at), *end = NULL, copy[64];
    size_t length = strspn(start, "0123456789.,eE+-");
    if (length == 0 || length >= sizeof copy || (start[length] && !g_ascii_isspace(start[length])))
        return false;
    *(char *)mempcpy(copy, start, length) = '\0';
    if (may_have_thousands(copy))
        return false;
    double value = g_ascii_strtod(g_strdelimit(copy, ",", '.'), &end);
    if (*end || !(fabs(value) <= 1e30))
        return false;
    *number = value;
    *at = start + length;
    return true;
}

int tokenizer_take_amounts(char **at, double *amounts, int limit)
{
    int count = 0;
    while (count < limit && *tokenizer_skip_blanks(*at) != '-' &&
           tokenizer_take_number(at, &amounts[count]))
        count++;
    return count;
}

bool tokenizer_take(char **at, const char *word)
{
    char *start = tokenizer_skip_blanks(*at);
    if (!g_str_has_prefix(start, word))
        return false;
    *at = start + strlen(word);
    return true;
}

size_t tokenizer_replace_nbsp(char *text, size_t size_bytes)
{
    char *to = memchr(text, '\xc2', size_bytes), *end = text + size_bytes;
    if (!to)
        return size_bytes;
    for (const char *from = to; from < end; from++) {
        bool is_space = from + 1 < end && memcmp(from, "\xc2\xa0", 2) == 0;
        *to++ = *(is_space ? " " : from);
        from += is_space;
    }
    return (size_t)(to - text);
}

bool tokenizer_matches(const char *pattern, const char *text, size_t size_bytes)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, FLAGS, 0, NULL);
    return g_regex_match_full(regex, text, (gssize)size_bytes, 0, 0, NULL, NULL);
}

char **tokenizer_match_groups(GRegex **compiled, const char *pattern, const char *line)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, FLAGS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(*compiled, line, 0, &match))
        return NULL;
    int count = g_regex_get_capture_count(*compiled) + 1;
    char **groups = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) {
        groups[i] = g_match_info_fetch(match, i);
        groups[i] = groups[i] ? groups[i] : g_strdup("");
    }
    return groups;
}
