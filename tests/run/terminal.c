/* Typing at a shell on a terminal: input, Ctrl-Z, fg and Ctrl-C work as without tare. */
#include "support/terminal.h"
#include "support/program.h"
#include "support/report.h"

#include <signal.h>
#include <string.h>

#define CTRL_C "\003"
#define CTRL_Z "\032"

/* Opens a shell and starts the command in it under tare. */
static struct terminal start_in_shell(const struct scratch *scratch, const char *command)
{
    struct terminal terminal = terminal_open(scratch, "bash --norc --noediting -i");
    g_autofree char *line =
        g_strdup_printf("XDG_CACHE_HOME=$PWD \"$TARE\" run -o p.tare %s\n", command);
    terminal_type(&terminal, line, "listening\r\n");
    return terminal;
}

static void test_job_control(void)
{
    g_autoptr(Scratch) scratch = program_build("listener.c", "gcc -O2 -D_GNU_SOURCE");
    struct terminal terminal = start_in_shell(scratch, "./listener");
    terminal_type(&terminal, "hello\n", "read hello");
    terminal_type(&terminal, CTRL_Z, PROMPT);
    g_assert_nonnull(strstr(terminal.screen->str, "Stopped"));
    terminal_type(&terminal, "fg\n", "got CONT");
    terminal_type(&terminal, "again\n", "read again");
    terminal_type(&terminal, CTRL_C, "got INT");
    terminal_type(&terminal, "", PROMPT);
    g_assert_null(strstr(terminal.screen->str, "got INT"));
    g_assert_nonnull(strstr(terminal.screen->str, "p.tare"));
    terminal_type(&terminal, "echo status $?\n", "status 7");
    terminal_close(&terminal);
}

/* As editors do, when they get Ctrl-Z as a key. */
static void test_program_stops_itself(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    struct terminal terminal =
        start_in_shell(scratch, "sh -c 'echo listening; kill -TSTP $$; exit 5'");
    terminal_type(&terminal, "", PROMPT);
    g_assert_nonnull(strstr(terminal.screen->str, "Stopped"));
    terminal_type(&terminal, "fg; echo status $?\n", "status 5");
    terminal_close(&terminal);
}

static void test_interrupted_run_is_saved(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    struct terminal terminal = start_in_shell(scratch, "sh -c 'echo listening; exec cat'");
    terminal_type(&terminal, "twice\n", "twice\r\ntwice");
    terminal_type(&terminal, CTRL_C, PROMPT);
    terminal_type(&terminal, "echo status $?\n", "status 130");
    terminal_close(&terminal);
    g_autoptr(json_t) report = report_read(scratch, "p.tare");
    g_assert_cmpfloat(report_number(json_object_get(report, "run"), "exit_status"), ==, 130);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/terminal/job-control", test_job_control);
    g_test_add_func("/terminal/interrupted-run-is-saved", test_interrupted_run_is_saved);
    g_test_add_func("/terminal/program-stops-itself", test_program_stops_itself);
    return g_test_run();
}
