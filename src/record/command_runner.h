/* command_runner: runs commands one at a time, each under the same conditions, and records them.
 * Their output is not shown. Once one has run, tare's signals are blocked. */
#pragma once

#include "profile/profile.h"
#include "record/options.h"

typedef struct turns Turns;

/* Takes lines as for a shell, which it uses only if one of them needs it. Borrows both arguments.
 * Once it has read a line, it replaces it by a copy with its secrets masked, which is fit to show.
 */
struct turns *turns_new(char **lines, const struct record_options *options, GError **err);
void turns_free(struct turns *turns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Turns, turns_free)

enum turn { TURN_COUNTED, TURN_SAMPLED, TURN_BARE }; /* The first gives counts, the others times. */

/* One run. NULL if the command fails, which is an error, or if tare is
 * told to stop, which is not. */
struct profile *turns_run(struct turns *turns, int32_t command, enum turn turn, GError **err);
char *const *turns_last_output(const struct turns *turns); /* Of a failed run; may be NULL. */
int turns_stop_signal(const struct turns *turns);          /* What told tare to stop, or 0. */
