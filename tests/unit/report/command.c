/* `tare report` as people run it. */
#include "profile/store.h"
#include "support/scratch.h"
#include "unit/profile/examples.h"

/* A profile whose only function has the file's name. */
static void save(const struct scratch *scratch, const char *name, int second)
{
    g_autoptr(Profile) profile = example_new();
    example_cpu(profile, 0, name, 1);
    g_autofree char *path = scratch_path(scratch, name);
    g_assert_true(store_save(profile, path, NULL));
    scratch_run(scratch, "touch -t 2001010000.%02d %s", second, name);
}

static void test_the_newest_profile_is_the_default(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    save(scratch, "z.tare", 1);
    save(scratch, "b.tare", 2);
    save(scratch, "c.partial.tare", 2);
    save(scratch, "b.old.tare", 3);
    g_autoptr(Outcome) finished = scratch_try(scratch, "mkdir d.tare && \"$TARE\" report");
    g_assert_nonnull(strstr(finished->out, " b.tare "));
    g_assert_cmpstr(finished->err, ==, "");

    save(scratch, "c.partial.tare", 4);
    g_autoptr(Outcome) unfinished = scratch_try(scratch, "\"$TARE\" report");
    g_assert_nonnull(strstr(unfinished->out, " c.partial.tare "));
    g_assert_nonnull(strstr(unfinished->err, "snapshot"));
}

static void test_mistakes_get_one_sentence(void)
{
    static const char *const cases[][2] = {
        { "", "no profile in this folder" },
        { "missing", "cannot read missing" },
        { "p missing", "cannot read missing" },
        { "p --colour", "tare report --help" },
        { "p --view pie", "flat, tree" },
        { "p --format xml", "text, json or csv" },
        { "p --sort size", "self, " },
        { "p --top -1", "whole number" },
        { "p --rank 3", "no rank 3" },
        { "p --thread 7", "no thread" },
        { "p --metric joules", "cpu, runnable, blocked, wall" },
        { "p --view threads --group io", "has none" },
        { "p > /dev/full", "No space left" },
    };
    g_autoptr(Scratch) scratch = scratch_new();
    save(scratch, "p", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Outcome) outcome = scratch_try(scratch, "\"$TARE\" report %s", cases[i][0]);
        g_assert_cmpint(outcome->status, ==, 2);
        g_assert_cmpstr(outcome->out, ==, "");
        g_assert_nonnull(strstr(outcome->err, cases[i][1]));
        g_assert_cmpstr(strchr(outcome->err, '\n'), ==, "\n");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/command/the-newest-profile-is-the-default",
                    test_the_newest_profile_is_the_default);
    g_test_add_func("/command/mistakes-get-one-sentence", test_mistakes_get_one_sentence);
    return g_test_run();
}
