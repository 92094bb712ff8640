/* program: the programs of tests/programs, and the tools that tests need. */
#pragma once

#include "support/scratch.h"

#include <stdbool.h>

/* A shell command that waits for a file to appear, and fails after half a minute. */
#define AWAIT_FILE(name) "timeout 30 sh -c \"until [ -e " name " ]; do sleep 0.02; done\""

/* A new folder with NAME built from tests/programs/NAME.EXT. The command is a compiler and its
 * flags; the source goes between them. */
struct scratch *program_build(const char *file, const char *command);
/* The number on the line "KEY NUMBER" of the file "out", where programs print their own clocks. */
double program_figure(const struct scratch *scratch, const char *key);
/* Whether a command is missing from PATH, in which case the test is marked as skipped. */
bool skipped_without(const char *command);
/* The same for a build that does not count calls. */
bool skipped_without_counting(void);
/* Returns whether two outputs of jq are the same. It prints the JSON number 600.0 as 600 before
 * version 1.7, and unchanged since. */
bool is_same_from_jq(const char *got, const char *expected);
/* Asserts that a line of sh succeeds and prints exactly this. */
void assert_prints(const struct scratch *scratch, const char *line, const char *expected);
