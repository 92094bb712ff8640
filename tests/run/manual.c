/* The man pages and the completion are derived from --help, and must lose nothing of it. */
#include "support/program.h"

#define COMMANDS "$(\"$TARE\" --help | sed -n '/^Usage:/,/^$/ s/^  tare \\([a-z]\\+\\).*/\\1/p')"

static void test_pages_are_well_formed(void)
{
    if (skipped_without("mandoc"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch, "\"$TARE\" --write-manual . && mandoc -Tlint tare.1 tare-*.1", "");
}

static void test_pages_have_every_word(void)
{
    if (skipped_without("mandoc"))
        return;
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  "\"$TARE\" --write-manual . && export LC_ALL=C && "
                  "words() { grep -Eo '[[:alnum:]-]+' | sort -u; } && "
                  "for command in '' " COMMANDS "; do "
                  "  mandoc -Tascii -Owidth=999 tare${command:+-$command}.1 | sed 's/.\\x08//g' |"
                  "    words >page; "
                  "  \"$TARE\" $command --help | grep -v '^[A-Z][A-Za-z ]*:$' | words >help &&"
                  "    test -s help && comm -23 help page || exit; "
                  "done 2>&1; ls tare-run.1",
                  "tare-run.1\n");
}

static void test_every_option_is_offered(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch,
                  "for command in " COMMANDS "; do "
                  "  \"$TARE\" $command --help |"
                  "    sed -n 's/^  \\(-., \\)\\?\\(--[^= ]*\\).*/\\2/p' >>listed; "
                  "  \"$TARE\" --complete $command -- | sed 1d | cut -f1 >>offered; "
                  "done; diff listed offered && grep -x -e --arcs offered",
                  "--arcs\n");
}

static void test_missing_folder(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    assert_prints(scratch, "\"$TARE\" --write-manual gone 2>err; echo $?; grep -c gone/ err",
                  "2\n1\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/well-formed", test_pages_are_well_formed);
    g_test_add_func("/every-word", test_pages_have_every_word);
    g_test_add_func("/every-option", test_every_option_is_offered);
    g_test_add_func("/missing-folder", test_missing_folder);
    return g_test_run();
}
