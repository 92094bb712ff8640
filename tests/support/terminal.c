#include "support/terminal.h"

#include <poll.h>
#include <pty.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void terminal_type(struct terminal *terminal, const char *keys, const char *awaited)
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

struct terminal terminal_open(const struct scratch *scratch, const char *shell)
{
    struct terminal terminal = { .screen = g_string_new(NULL) };
    terminal.shell = forkpty(&terminal.fd, NULL, NULL, NULL);
    g_assert_cmpint(terminal.shell, >=, 0);
    if (terminal.shell == 0) {
        execlp("env", "env", "--default-signal", "-C", scratch->dir, "PS1=" PROMPT,
               "HISTFILE=", "LC_ALL=C", "TESTS=" TESTS_DIR, "TARE=" TARE_PATH, "env", "-S", shell,
               NULL);
        _exit(127);
    }
    terminal_type(&terminal, "", PROMPT);
    return terminal;
}

void terminal_close(struct terminal *terminal)
{
    close(terminal->fd);
    waitpid(terminal->shell, NULL, 0);
    g_string_free(terminal->screen, true);
}
