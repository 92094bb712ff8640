/* tare statics on a program with libraries of its own. */
#include "support/program.h"

#define STATICS "\"$TARE\" statics "
#define NAMES(condition)                                                                           \
    " --format json | jq -r '[.statics[] | select(" condition ") | .name] | sort | join(\" \")'"
#define LIBRARIES                                                                                  \
    " --format json | jq -r '[.libraries[] | select(.status != \"system\") | \"\\(.name) "         \
    "\\(.status)\"] | join(\", \")'"
#define ALL_RACY "racy_exported racy_inner racy_outer racy_passed racy_plugin racy_returned\n"

/* The program finds lib/libouter.so.1 by its run path, and that finds lib/libinner.so by its own.
 */
static struct scratch *build(const char *compiler, const char *program_flags)
{
    struct scratch *scratch = scratch_new();
    scratch_run(
        scratch,
        "CC='%s -g' P=\"$TESTS/programs/statics-libraries\"; mkdir lib && "
        "$CC -fpic -shared \"$P/plugin.c\" -o plugin.so && "
        "$CC -fpic -shared \"$P/inner.c\" -o lib/libinner.so && "
        "$CC -fpic -shared \"$P/outer.c\" -o lib/libouter.so.1.2 -Llib -linner "
        "-Wl,-soname,libouter.so.1,-rpath,'$ORIGIN' && ln -s libouter.so.1.2 lib/libouter.so.1 && "
        "$CC \"$P/main.c\" -o prog lib/libouter.so.1 %s",
        compiler, program_flags);
    return scratch;
}

#define RUN_PATH "-Wl,-rpath,'$ORIGIN/lib'"

static void test_suspects(const void *compiler)
{
    if (skipped_without_counting())
        return;
    bool is_gcc = g_str_has_prefix(compiler, "gcc");
    g_autoptr(Scratch) scratch = build(compiler, is_gcc ? RUN_PATH : RUN_PATH " -fno-pie -no-pie");
    scratch_run(scratch, "\"$TARE\" run -q ./prog");
    assert_prints(scratch, STATICS "prog --profile prog.tare" NAMES(".suspect"), ALL_RACY);
    assert_prints(scratch, STATICS "prog --profile prog.tare" LIBRARIES,
                  "libouter.so.1 audited, libinner.so audited, plugin.so audited\n");
    assert_prints(scratch,
                  STATICS "prog --profile prog.tare --format json | jq -c '.hidden_state[] | "
                          "[.name, (.writers | sort), .suspect]'",
                  "[\"strtok\",[\"outer_add\",\"work\"],true]\n");
    assert_prints(scratch, STATICS "prog --profile prog.tare --filter 'libinner*'" NAMES("true"),
                  "racy_inner under_distant_lock\n");
    /* The program's locks are seen with no profile, and with one if only the library is named. */
    assert_prints(scratch, STATICS "prog" NAMES("any(.sites[]; .locks)"),
                  "under_distant_lock under_library_lock under_program_lock\n");
    assert_prints(scratch, STATICS "lib/libouter.so.1" NAMES("any(.sites[]; .locks)"), "\n");
    assert_prints(scratch, STATICS "lib/libouter.so.1 --profile prog.tare" NAMES(".suspect"),
                  "racy_exported racy_inner racy_outer racy_returned\n");
    /* A library or plugin that is named as well is still audited once. */
    assert_prints(scratch,
                  STATICS "plugin.so lib/libinner.so prog --profile prog.tare" NAMES(".suspect"),
                  ALL_RACY);
}

static void test_search(void)
{
    const char *both = "libouter.so.1 audited, libinner.so audited\n";
    g_autoptr(Scratch) scratch = build("gcc", "");
    assert_prints(scratch, STATICS "prog" LIBRARIES, "libouter.so.1 not found\n");
    assert_prints(scratch, STATICS "prog | grep -c 'library libouter.so.1 was not found'", "1\n");
    assert_prints(scratch, "LD_LIBRARY_PATH=absent:lib " STATICS "prog" LIBRARIES, both);
    assert_prints(scratch, STATICS "prog lib/libouter.so.1.2" LIBRARIES, "libinner.so audited\n");
    assert_prints(scratch, "LD_LIBRARY_PATH=lib " STATICS "prog --no-libraries" LIBRARIES,
                  "libouter.so.1 skipped\n");
    /* The old kind of run path also serves the libraries' libraries. The new kind does not. */
    scratch_run(
        scratch,
        "P=\"$TESTS/programs/statics-libraries\"; gcc -fpic -shared \"$P/outer.c\" -o "
        "lib/libouter.so.1.2 -Llib -linner -Wl,-soname,libouter.so.1 && for tags in enable "
        "disable; do gcc \"$P/main.c\" -o $tags lib/libouter.so.1 -Wl,-rpath-link,lib " RUN_PATH
        " -Wl,--$tags-new-dtags,--no-as-needed -lz; done; mkdir elsewhere; ln -s ../disable "
        "elsewhere/link");
    assert_prints(scratch, "cd elsewhere; " STATICS "link" LIBRARIES, both);
    assert_prints(scratch, STATICS "enable" LIBRARIES,
                  "libouter.so.1 audited, libinner.so not found\n");
    assert_prints(scratch, STATICS "disable | grep '^System libraries'",
                  "System libraries are not audited unless you name their files: libz.so.1.\n");
    scratch_run(scratch, "dd if=/dev/zero of=lib/libinner.so bs=1 seek=40 count=8 conv=notrunc && "
                         "dd if=/dev/zero of=lib/libinner.so bs=1 seek=60 count=4 conv=notrunc");
    assert_prints(scratch, STATICS "disable" LIBRARIES,
                  "libouter.so.1 audited, libinner.so unreadable\n");
}

static void test_profile_finds_libraries(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = build("gcc -O1", "");
    scratch_run(
        scratch,
        "echo 'int n; void f(void) { n++; }' >a.c && gcc -fpic -shared a.c -o a.so && "
        "echo 'void f(void); int main(void) { f(); }' | gcc -x c - -x none ./a.so -o other && "
        "LD_LIBRARY_PATH=lib \"$TARE\" run -q -o p.tare sh -c './prog && ./other'");
    assert_prints(scratch, STATICS "prog --profile p.tare" NAMES(".suspect"), ALL_RACY);
    assert_prints(scratch, "rm plugin.so; " STATICS "prog --profile p.tare" LIBRARIES,
                  "libouter.so.1 audited, libinner.so audited, plugin.so not found\n");
    assert_prints(scratch,
                  STATICS "prog --profile p.tare | tr '\\n' ' ' | grep -c 'may have been missed'",
                  "1\n");
}

/* The loader keeps one copy of an inline function and of its static. */
static void test_shared_singleton(void)
{
    if (skipped_without_counting())
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch,
                "echo 'inline int &one() { static int n; return n; }' >one.h && "
                "echo 'void in_library() { one()++; }' >a.cpp && "
                "echo 'void in_library(); int main() { one()++; in_library(); }' >b.cpp && "
                "g++ -g -include one.h -fpic -shared a.cpp -o a.so && g++ -g -include one.h b.cpp "
                "./a.so -o prog");
    assert_prints(scratch,
                  STATICS "prog --format json | jq -c '.statics[] | [.name, ([.sites[] | "
                          "select(.kind == \"write\") | .function] | sort)]'",
                  "[\"one()::n\",[\"in_library()\",\"main\"]]\n");
}

#define GATE STATICS "prog --fail-on-new base >out; echo $?; "

static void test_baseline(void)
{
    g_autoptr(Scratch) scratch = build("gcc", RUN_PATH);
    assert_prints(scratch,
                  STATICS
                  "prog --no-libraries --write-baseline base >out; " GATE
                  "grep -c 'written without the libraries' out; grep -c inner.c base || true",
                  "0\n1\n0\n");
    assert_prints(scratch, STATICS "prog --write-baseline base >out; grep -c inner.c base; " GATE,
                  "2\n0\n");
    assert_prints(scratch,
                  "echo 'int added;' >a.c && gcc -g -fpic -shared a.c "
                  "\"$TESTS/programs/statics-libraries/inner.c\" -o lib/libinner.so; " GATE
                  "grep -o 'new mutable: [a-z]*' out",
                  "1\nnew mutable: added\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/statics/libraries/gcc-O2", "gcc -O2", test_suspects);
    g_test_add_data_func("/statics/libraries/clang-O0", "clang -O0", test_suspects);
    g_test_add_func("/statics/libraries/search", test_search);
    g_test_add_func("/statics/libraries/from-profile", test_profile_finds_libraries);
    g_test_add_func("/statics/libraries/singleton", test_shared_singleton);
    g_test_add_func("/statics/libraries/baseline", test_baseline);
    return g_test_run();
}
