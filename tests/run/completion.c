/* The Tab key in real shells. */
#include "support/program.h"
#include "support/terminal.h"

#define START_OF_LINE "\001"

static const struct {
    const char *typed, *completed;
} cases[] = {
    { "tare rep", "tare report" },
    { "tare --ver", "tare --version" },
    { "tare run --count-", "tare run --count-in" },
    { "tare doctor --h", "tare doctor --help" },
    { "tare report --view gpu-l", "tare report --view gpu-launches" },
    { "tare report --view=zone-", "tare report --view=zone-tree" },
    { "tare export --to callg", "tare export --to callgrind" },
    { "tare compare --format m", "tare compare --format markdown" },
    { "tare report --metric=bl", "tare report --metric=blocked" },
    { "tare report --top alp", "tare report --top alp" },
    { "tare report alp", "tare report alpha.tare" },
    { "tare report --mean alp", "tare report --mean alpha.tare" },
    { "tare report --top 3 alp", "tare report --top 3 alpha.tare" },
    { "tare report gm", "tare report gmon.out" },
    { "tare report tw", "tare report two words.tare" },
    { "tare report --binary=gm", "tare report --binary=gmon.out" },
    { "tare compare a b alp", "tare compare a b alpha.tare" },
    { "tare compare -c tare-su", "tare compare -c tare-subject" },
    { "tare compare -c ./tare-su", "tare compare -c ./tare-subject" },
    { "tare compare -c 'tare-su", "tare compare -c tare-subject" },
    { "tare show alp", "tare show alp" },
    { "tare show a::b alp", "tare show a::b alpha.tare" },
    { "tare html -o alpha.h", "tare html -o alpha.html" },
    { "tare statics gmon.out gm", "tare statics gmon.out gmon.out" },
    { "tare run tare-su", "tare run tare-subject" },
    { "tare run ./tare-su", "tare run ./tare-subject" },
    { "tare run -qo x --rate=9 -- tare-su", "tare run -qo x --rate=9 -- tare-subject" },
    { "tare run ./tare-subject gm", "tare run ./tare-subject gmon.out" },
    { "tare run ./tare-subject --count-", "tare run ./tare-subject --count-" },
    { "tare run --probe a:b tare rep", "tare run --probe a:b tare report" },
    { "tare nonsense --h", "tare nonsense --h" },
    { "~/tare rep", "./tare report" },
};

static void check_cases(const char *shell, const char *setup)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_run(scratch, "touch alpha.tare alpha.html gmon.out 'two words.tare' && "
                         "ln -s \"$TARE\" tare && ln -s /bin/true tare-subject");
    struct terminal terminal = terminal_open(scratch, shell);
    terminal_type(&terminal, "HOME=. PATH=$PWD:$PATH; say() { echo \"$*\" >said; echo done$?; }; ",
                  "");
    terminal_type(&terminal, setup, "");
    terminal_type(&terminal, "; say\n", "done0");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        terminal_type(&terminal, "", PROMPT);
        terminal_type(&terminal, cases[i].typed, "");
        terminal_type(&terminal, "\t" START_OF_LINE "say \n", "done0");
        assert_prints(scratch, "tr -d '\\n' <said", cases[i].completed);
    }
    terminal_close(&terminal);
}

static void test_bash(void)
{
    if (g_file_test("/usr/share/bash-completion/bash_completion", G_FILE_TEST_EXISTS))
        check_cases("INPUTRC=/dev/null bash --norc -i",
                    ". /usr/share/bash-completion/bash_completion; "
                    ". \"$TESTS/../completion/tare.bash\"");
    else
        g_test_skip("bash-completion is not installed");
}

static void test_zsh(void)
{
    if (!skipped_without("zsh"))
        check_cases("zsh --no-rcs -i", "bindkey -e; fpath=(\"$TESTS/../completion\" $fpath); "
                                       "autoload compinit; compinit -D -u");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bash", test_bash);
    g_test_add_func("/zsh", test_zsh);
    return g_test_run();
}
