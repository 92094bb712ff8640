#include "support/program.h"

#include <string.h>

struct scratch *program_build(const char *file, const char *command)
{
    struct scratch *scratch = scratch_new();
    int compiler_length = (int)strcspn(command, " ");
    scratch_run(scratch, "%.*s \"$TESTS/programs/%s\" -o %.*s %s", compiler_length, command, file,
                (int)strcspn(file, "."), file, command + compiler_length);
    return scratch;
}

double program_figure(const struct scratch *scratch, const char *key)
{
    g_autoptr(Outcome) found = scratch_try(scratch, "sed -n 's/^%s //p' out", key);
    g_assert_cmpstr(found->out, !=, "");
    return g_ascii_strtod(found->out, NULL);
}

bool skipped_without(const char *command)
{
    g_autofree char *path = g_find_program_in_path(command);
    g_autofree char *reason = g_strconcat(command, " is not installed", NULL);
    if (!path)
        g_test_skip(reason);
    return !path;
}

bool skipped_without_counting(void)
{
    if (!TARE_COUNTING)
        g_test_skip("this build does not count calls");
    return !TARE_COUNTING;
}

bool is_same_from_jq(const char *got, const char *expected)
{
    g_autoptr(GRegex) zero_fraction = g_regex_new("(?<=[0-9])\\.0(?![0-9])", 0, 0, NULL);
    g_autofree char *a = g_regex_replace_literal(zero_fraction, got, -1, 0, "", 0, NULL);
    g_autofree char *b = g_regex_replace_literal(zero_fraction, expected, -1, 0, "", 0, NULL);
    return g_strcmp0(a, b) == 0 && a;
}

void assert_prints(const struct scratch *scratch, const char *line, const char *expected)
{
    g_autoptr(Outcome) got = scratch_try(scratch, "%s", line);
    bool is_same = g_str_equal(got->out, expected) ||
                   (strstr(line, "jq ") && is_same_from_jq(got->out, expected));
    if (got->status != 0 || !is_same)
        g_error("status %d from: %s\nprinted: %s\nexpected: %s\n%s", got->status, line, got->out,
                expected, got->err);
}
