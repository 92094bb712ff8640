/* printing: what the tests of reports and summaries share, to print a profile and check the text.
 */
#pragma once

#include "report/report.h"
#include "report/summary/summary.h"
#include "unit/profile/examples.h"

/* Call it first, so that the output does not depend on the user's terminal. */
static inline void forget_terminal(void)
{
    g_unsetenv("COLUMNS");
    g_unsetenv("NO_COLOR");
    g_unsetenv("TERM");
}

static inline struct report_request ask(const char *view, const char *format)
{
    return (struct report_request){ view, format, SELECTION_ALL, ARRANGEMENT_DEFAULT, NULL };
}

static inline char *report(const struct profile *profile, struct report_request request)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(GError) err = NULL;
    report_print(out, profile, &request, &err);
    g_assert_no_error(err);
    fclose(out);
    return text;
}

static inline char *summary(const struct profile *profile, const char *saved_as)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    summary_print(out, profile, saved_as);
    fclose(out);
    return text;
}

static inline void assert_matches(const char *text, const char *pattern, bool expected)
{
    if (g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0) != expected)
        g_error("/%s/ should %sbe in:\n%s", pattern, expected ? "" : "not ", text);
}
#define assert_has(text, pattern) assert_matches(text, pattern, true)
#define assert_lacks(text, pattern) assert_matches(text, pattern, false)
