/* totals: makes a recording's threads agree with the kernel's totals for the run, and separates
 * tare's own time and memory from the program's. */
#pragma once

#include "record/session.h"

/* On entry, `run` has the wall, user and system time and the peak memory as measured. This replaces
 * them with the program's own, fills in tare's cost, and adds a note where the threads do not add
 * up. `raw` must hold every thread. */
void totals_reconcile(const struct session *session, struct raw_profile *raw, struct run *run);
