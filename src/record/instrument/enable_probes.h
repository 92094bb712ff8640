/* enable_probes: turns on the zones and values of a module that has just been loaded, and those of
 * its probes that the user has asked for. */
#pragma once

#include "record/ipc/connection.h"

/* Comes before the module's counters. Appends the areas that it has filled to regions. */
void enable_probes(struct connection *connection, struct region mapping, GArray *regions);
bool open_zone_buffers(struct connection *connection); /* Unless the process has them already. */
/* Gives a forked child books of its own, if its parent had any. */
void inherit_zone_buffers(struct connection *connection, const struct traced_process *parent);
/* Lists every probe that was asked for, and notes what was not recorded. */
void list_wanted_probes(struct session *session, struct raw_profile *raw);
