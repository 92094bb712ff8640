/* zones_collector: reads each thread's zones, values and probe hits from its zone buffers (see
 * channel/zone_buffer.h). The runtime adds them up, so they are read only when it is flushed. */
#pragma once

#include "record/target/thread.h"

/* The runtime knows a zone, value or probe by its label. This is that label's row in the
 * registry. */
struct registry_ref {
    enum label_kind kind;
    int32_t row; /* The registry's zone, quantity or probe. */
};

/* What the timeline needs to know of a thread's zone buffers. */
struct label_map {
    GArray *refs;       /* Holds struct registry_ref, by label. Labels past its end are unknown. */
    GArray *unfinished; /* Holds struct unfinished_zone. */
};

/* Returns what the thread's last flush has found. */
const struct label_map *zones_labels(const struct traced_thread *thread);
