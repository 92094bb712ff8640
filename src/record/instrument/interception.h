/* interception: leads a module's own system calls, and its uses of the GS base, to the runtime.
 * Where that cannot be done, it has the process give up what they could spoil. */
#pragma once

#include "record/ipc/connection.h"

/* Comes before the module's counters are planned. Appends the area that it fills to regions. */
void interception_install(struct connection *connection, struct region mapping, GArray *regions);
