/* Typing at a shell on a terminal: input, Ctrl-Z, fg and Ctrl-C work as without tare. */
#include "support/program.h"
#include "support/report.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define CTRL_C "\003"
#define CTRL_Z "\032"
#define PROMPT "prompt> "

struct terminal {
    int fd;
    pid_t shell;
    GString *screen; /* What came in answer to the last keys. */
};

static void type(struct terminal *terminal, const char *keys, const char *awaited)
{
    g_string_truncate(terminal->screen, 0);
    g_assert_cmpint(write(terminal->fd, keys, strlen(keys)), ==, strlen(keys));
    while (!strstr(terminal->screen->str, awaited)) {
        char byte;
        if (poll(&(struct pollfd){ terminal->fd, POLLIN, 0 }, 1, 30000) != 1 ||
            read(terminal->fd, &byte, 1) != 1)
            g_error("no \"%s\" in:\n%s", awaited, terminal->screen->str);
        g_string_append_c(terminal->screen, byte);
    }
}

/* Opens a shell and starts the command in it under tare. */
static struct terminal terminal_open(const struct scratch *scratch, const char *command)
{
    struct terminal terminal = { .screen = g_string_new(NULL) };
    terminal.shell = forkpty(&terminal.fd, NULL, NULL, NULL);
    g_assert_cmpint(terminal.shell, >=, 0);
    if (terminal.shell == 0) {
        execlp("env", "env", "--default-signal", "-C", scratch->dir, "PS1=" PROMPT,
               "HISTFILE=", "LC_ALL=C", "TARE=" TARE_PATH, "bash", "--norc", "--noediting", "-i",
               NULL);
        _exit(127);
    }
    type(&terminal, "", PROMPT);
    g_autofree char *line =
        g_strdup_printf("XDG_CACHE_HOME=$PWD \"$TARE\" run -o p.tare %s\n", command);
    type(&terminal, line, "listening\r\n");
    return terminal;
}

static void terminal_close(struct terminal *terminal)
{
    close(terminal->fd);
    waitpid(terminal->shell, NULL, 0);
    g_string_free(terminal->screen, true);
}

static void test_job_control(void)
{
    g_autoptr(Scratch) scratch = program_build("listener.c", "gcc -O2 -D_GNU_SOURCE");
    struct terminal terminal = terminal_open(scratch, "./listener");
    type(&terminal, "hello\n", "read hello");
    type(&terminal, CTRL_Z, PROMPT);
    g_assert_nonnull(strstr(terminal.screen->str, "Stopped"));
    type(&terminal, "fg\n", "got CONT");
    type(&terminal, "again\n", "read again");
    type(&terminal, CTRL_C, "got INT");
    type(&terminal, "", PROMPT);
    g_assert_null(strstr(terminal.screen->str, "got INT"));
    g_assert_nonnull(strstr(terminal.screen->str, "p.tare"));
    type(&terminal, "echo status $?\n", "status 7");
    terminal_close(&terminal);
}

/* As editors do, when they get Ctrl-Z as a key. */
static void test_program_stops_itself(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    struct terminal terminal =
        terminal_open(scratch, "sh -c 'echo listening; kill -TSTP $$; exit 5'");
    type(&terminal, "", PROMPT);
    g_assert_nonnull(strstr(terminal.screen->str, "Stopped"));
    type(&terminal, "fg; echo status $?\n", "status 5");
    terminal_close(&terminal);
}

static void test_interrupted_run_is_saved(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    struct terminal terminal = terminal_open(scratch, "sh -c 'echo listening; exec cat'");
    type(&terminal, "twice\n", "twice\r\ntwice");
    type(&terminal, CTRL_C, PROMPT);
    type(&terminal, "echo status $?\n", "status 130");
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
