/* timings: one thread's timed calls, from ticks in shared memory to seconds in the ledger. */
#pragma once

#include "record/subject.h"

enum timing_clock timings_choose_clock(bool may_use_cycles);
void timings_restart(const struct subject *subject, struct watch *watch);
/* Appends the timings of the ledger's next thread. Returns false if they have been damaged. */
bool timings_settle(const struct subject *subject, const struct watch *watch,
                    struct ledger *ledger);
