/* terminal: a shell on a terminal of its own, for a test to type at. */
#pragma once

#include "support/scratch.h"

#include <sys/types.h>

#define PROMPT "prompt> "

struct terminal {
    int fd;
    pid_t shell;
    GString *screen; /* What came in answer to the last keys. */
};

/* Starts the shell in the folder, with $TESTS and $TARE as in scratch_try, and awaits its prompt.
 */
struct terminal terminal_open(const struct scratch *scratch, const char *shell);
/* Fails the test if the awaited text does not appear. */
void terminal_type(struct terminal *terminal, const char *keys, const char *awaited);
void terminal_close(struct terminal *terminal);
