/* completion: lists what may come next on a command line, for the scripts in completion/. */
#pragma once

#include "cli/commands.h"

/* The words are those after "tare", up to the one being typed, which may be empty. The first line
 * printed is one of these, and the shell picks what begins with the typed text:
 *
 *   words        the lines that follow: each a word, a tab and what it means
 *   files, folders, profiles, programs, pids
 *   command N    word N, from 1, starts another program's command line
 *
 * In --option=TEXT, they are for the text. */
bool completion_print(char **words, const struct command *commands, size_t count, GError **err);
