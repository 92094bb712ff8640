/* output_tail: a pipe for commands' output that keeps only its end. Unlike /dev/null, which some
 * programs recognise and skip work for, it is what they would write to in a script. */
#pragma once

#include <glib.h>

struct output_tail;

struct output_tail *output_tail_new(GError **err);
void output_tail_free(struct output_tail *tail); /* Accepts NULL. */

int output_tail_descriptor(const struct output_tail *tail); /* To write to; closed on exec. */
/* The last lines since the call before, or NULL if there are none. The caller frees them. */
char **output_tail_take(struct output_tail *tail);
