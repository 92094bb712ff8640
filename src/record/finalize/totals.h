/* totals: makes a recording's threads agree with the kernel's totals for the run, and separates
 * tare's own time and memory from the program's. */
#pragma once

#include "record/session.h"

/* The run comes with the kernel's wall, user and system time and peak memory, and leaves with the
 * program's own, and with tare's cost. The ledger must hold every thread. */
void totals_reconcile(const struct session *session, struct raw_profile *raw, struct run *run);
