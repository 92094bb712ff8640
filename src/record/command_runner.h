/* command_runner: runs commands one at a time, each under the same conditions, and records them.
 * Their output is not shown. Once one has run, tare's signals are blocked. */
#pragma once

#include "profile/profile.h"
#include "record/options.h"

typedef struct command_runner CommandRunner;

/* Takes lines as for a shell, which it uses only if one of them needs it. Borrows both arguments.
 * Once it has read a line, it replaces it by a copy with its secrets masked, which is fit to show.
 */
struct command_runner *command_runner_new(char **lines, const struct record_options *options,
                                          GError **err);
void command_runner_free(struct command_runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommandRunner, command_runner_free)

enum run_kind {
    RUN_COUNTED,
    RUN_SAMPLED,
    RUN_BARE
}; /* The first gives counts, the others times. */

/* One run. NULL if the command fails, which is an error, or if tare is
 * told to stop, which is not. */
struct profile *command_runner_run(struct command_runner *runner, int32_t command,
                                   enum run_kind kind, GError **err);
char *const *
command_runner_last_output(const struct command_runner *runner); /* Of a failed run; may be NULL. */
int command_runner_stop_signal(
    const struct command_runner *runner); /* What told tare to stop, or 0. */
