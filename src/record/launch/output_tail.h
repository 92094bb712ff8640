/* output_tail: a pipe for commands' output that keeps only its end. Unlike /dev/null, which some
 * programs recognise and skip work for, it is what they would write to in a script. */
#pragma once

#include <glib.h>

struct tail;

struct tail *tail_new(GError **err);
void tail_free(struct tail *tail); /* Accepts NULL. */

int tail_descriptor(const struct tail *tail); /* To write to; closed on exec. */
/* The last lines since the call before, or NULL if there are none. The caller frees them. */
char **tail_take(struct tail *tail);
