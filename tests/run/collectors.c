/* TARE_SKIP_COLLECTOR, with which `make bench` measures each collector's cost. */
#include "record/collect/collector.h"
#include "support/scratch.h"

#include <string.h>

#define AS_NAME(name) #name,

static void test_each_can_be_skipped(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    for (const char **name = (const char *[]){ COLLECTORS(AS_NAME) NULL }; *name; name++) {
        g_autoptr(Outcome) outcome = scratch_try(
            scratch, "TARE_SKIP_COLLECTOR=%s \"$TARE\" run -o p.tare sh -c 'echo a | cat'", *name);
        g_assert_cmpint(outcome->status, ==, 0);
        g_assert_cmpstr(outcome->out, ==, "a\n");
        g_assert_nonnull(strstr(outcome->err, "this profile is incomplete"));
    }
}

static void test_a_skipped_one_adds_nothing(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "\"$TARE\" run -q -o all.tare sleep 0.05 && "
                         "TARE_SKIP_COLLECTOR=critical \"$TARE\" run -q -o less.tare sleep 0.05 && "
                         "\"$TARE\" report --metric critical all.tare && "
                         "! \"$TARE\" report --metric critical less.tare");
}

static void test_unknown_name(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Outcome) outcome = scratch_try(scratch, "TARE_SKIP_COLLECTOR=x \"$TARE\" run true");
    g_assert_cmpint(outcome->status, ==, 125);
    g_assert_nonnull(strstr(outcome->err, "there is no collector named 'x'"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/collectors/each-can-be-skipped", test_each_can_be_skipped);
    g_test_add_func("/collectors/a-skipped-one-adds-nothing", test_a_skipped_one_adds_nothing);
    g_test_add_func("/collectors/unknown-name", test_unknown_name);
    return g_test_run();
}
