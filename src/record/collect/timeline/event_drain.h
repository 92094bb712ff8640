/* event_drain: one thread's events, from the runtime's ring to its tracks and on to the ledger. */
#pragma once

#include "record/collect/zones/zone_stats.h"

void timeline_drain(struct traced_thread *thread);
void timeline_reset(struct traced_thread *thread);
/* Appends the tracks of the ledger's next thread. */
void timeline_flush(const struct traced_process *process, const struct traced_thread *thread,
                    const struct label_map *labels, struct raw_profile *raw);
