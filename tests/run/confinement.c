/* A child that tare cannot follow runs as it does without tare, and a note says why. */
#include "support/program.h"
#include "support/report.h"

#include <math.h>

#define COPY_TARE "mkdir copy && cp -P \"$TARE\" \"${TARE%%/*}\"/*.so copy"
#define ENV "env -i A=1 /usr/bin/env"

/* Runs the command without tare, and then with the copy of tare, which lies outside /usr. */
static void check(const struct scratch *scratch, const char *command, const char *note)
{
    g_autoptr(Outcome) plain = scratch_try(scratch, "%s", command);
    if (plain->status != 0) {
        g_test_skip("this machine cannot confine a process in that way");
        return;
    }
    g_assert_true(g_str_has_suffix(plain->out, "A=1\n"));
    scratch_run(scratch, "test -d copy || { " COPY_TARE "; }");
    g_autoptr(Outcome) recorded = scratch_try(scratch, "copy/tare run -q -o p.tare %s", command);
    g_assert_cmpstr(recorded->err, ==, plain->err);
    g_assert_cmpstr(recorded->out, ==, plain->out);
    g_assert_cmpint(recorded->status, ==, 0);
    if (note)
        scratch_run(scratch, "\"$TARE\" report --format json | grep '%s'", note);
}

static void test_landlock_on_files(void)
{
    g_autoptr(Scratch) scratch = program_build("confined.c", "gcc -D_GNU_SOURCE");
    check(scratch, "./confined files", "env .* runtime library");
}

static void test_landlock_on_sockets(void)
{
    g_autoptr(Scratch) scratch = program_build("confined.c", "gcc -D_GNU_SOURCE");
    check(scratch, "./confined sockets", "env ran in a sandbox");
}

static void test_bad_environments(void)
{
    g_autoptr(Scratch) scratch = program_build("confined.c", "gcc -D_GNU_SOURCE");
    assert_prints(scratch, "./confined bad-environments | grep -c 'Bad address'", "4\n");
    check(scratch, "./confined bad-environments", NULL);
}

static void test_network_namespace(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    check(scratch, "unshare -rn " ENV, "env ran in another network namespace");
}

/* A count of the followed run alone would be too low, whichever of the two comes first. */
static void test_same_program_unfollowed(void)
{
    g_autoptr(Scratch) scratch = program_build("shapes.cpp", "g++ -O2");
    g_autoptr(Outcome) plain = scratch_try(scratch, "unshare -rn true");
    if (plain->status != 0) {
        g_test_skip("this machine cannot make a network namespace");
        return;
    }
    g_autoptr(json_t) other = report_run(scratch, "sh -c './shapes; unshare -rn true'");
    report_assert_calls(other, "shapes::compare(*", 3);
    g_autoptr(json_t) before = report_run(scratch, "sh -c './shapes; unshare -rn ./shapes'");
    g_assert_true(isnan(report_sum(before, "functions", "shapes::*", "calls")));
    g_autoptr(json_t) after = report_run(scratch, "sh -c 'unshare -rn ./shapes; ./shapes'");
    g_assert_true(isnan(report_sum(after, "functions", "shapes::*", "calls")));
}

static void test_noexec_mount(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, COPY_TARE);
    check(scratch, "unshare -rm sh -c 'mount --bind -o noexec copy copy && " ENV "'",
          "env .* runtime library");
}

static void test_chroot(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "mkdir root && cp -L --parents /usr/bin/env "
                         "$(ldd /usr/bin/env | grep -o '/[^ ]*') root");
    check(scratch, "unshare -r --root=root " ENV, "env .* runtime library");
}

/* ASan refuses to start unless the runtime is preloaded through a link with a certain name. */
static void test_copy_without_the_link(void)
{
    if (skipped_without("clang"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Outcome) built = scratch_try(
        scratch, "echo 'int main(void) { return 0; }' > p.c && clang -fsanitize=address p.c -o "
                 "static && gcc -fsanitize=address p.c -o dynamic && ./static && ./dynamic");
    if (built->status != 0) {
        g_test_skip("ASan does not work here");
        return;
    }
    scratch_run(scratch, "mkdir file lost 'a b' && for to in file lost 'a b'; do "
                         "cp -L \"$TARE\" \"${TARE%%/*}\"/*.so \"$to\"; done && rm lost/*asan*");
    for (const char **copy = (const char *[]){ "file", "lost", "a b", NULL }; *copy; copy++) {
        scratch_run(scratch, "'%s/tare' run -q -o p.tare sh -c './static && ./dynamic'", *copy);
        g_autoptr(json_t) report = report_read(scratch, "p.tare --filter main");
        if (TARE_COUNTING)
            g_assert_cmpfloat(report_sum(report, "functions", "main", "calls"), ==, 2);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/confinement/landlock-on-files", test_landlock_on_files);
    g_test_add_func("/confinement/landlock-on-sockets", test_landlock_on_sockets);
    g_test_add_func("/confinement/bad-environments", test_bad_environments);
    g_test_add_func("/confinement/network-namespace", test_network_namespace);
    g_test_add_func("/confinement/same-program-unfollowed", test_same_program_unfollowed);
    g_test_add_func("/confinement/noexec-mount", test_noexec_mount);
    g_test_add_func("/confinement/chroot", test_chroot);
    g_test_add_func("/confinement/copy-without-the-link", test_copy_without_the_link);
    return g_test_run();
}
