/* interception: patches a module's own system call instructions, and its uses of the GS base, so
 * that they go through the runtime first. If one cannot be patched, the process stops counting, and
 * stops sampling too if the instruction could change a signal's action. */
#pragma once

#include "record/ipc/connection.h"

/* Call this before the module's counters are planned. It appends the area that it fills to
 * `regions`, an array of struct region. */
void interception_install(struct connection *connection, struct region mapping, GArray *regions);
