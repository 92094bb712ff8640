/* event_drain: one thread's events, from the runtime's ring to its tracks and on to the ledger. */
#pragma once

#include "record/collect/zones/zone_stats.h"

void timeline_drain(struct watch *watch);
void timeline_restart(struct watch *watch);
/* Appends the tracks of the ledger's next thread. */
void timeline_settle(const struct subject *subject, const struct watch *watch,
                     const struct legend *legend, struct ledger *ledger);
