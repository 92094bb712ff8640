/* enable_probes: turns on the zones and values of a module that has just been loaded, and those of
 * its probes that the user has asked for. */
#pragma once

#include "record/ipc/connection.h"

/* Comes before the module's counters. Appends the areas that it has filled to regions. */
void arming_install(struct call *call, struct region module, GArray *regions);
bool arming_open_books(struct call *call); /* Unless the process has them already. */
/* Gives a forked child books of its own, if its parent had any. */
void arming_inherit(struct call *call, const struct subject *parent);
/* Lists every probe that was asked for, and notes what was not recorded. */
void arming_settle(struct recording *recording, struct ledger *ledger);
