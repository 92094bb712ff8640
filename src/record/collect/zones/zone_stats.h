/* zone_stats: one thread's zones, values and probe hits, from its books to the ledger. */
#pragma once

#include "record/target/process.h"

/* What a thread's timeline needs of its books. */
typedef struct label_map {
    GArray *refs;       /* Of meaning, by label; it may be shorter. */
    GArray *unfinished; /* Of unfinished_zone. */
} LabelMap;

struct label_ref {
    enum label_kind kind;
    int32_t row; /* The glossary's zone, quantity or probe. */
};

struct label_map label_map_new(void);
void label_map_clear(struct label_map *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelMap, label_map_clear)

void zone_stats_reset(const struct traced_process *process, struct traced_thread *thread);
/* Appends those of the ledger's next thread, or finds that the subject is damaged. */
void zone_stats_flush(struct traced_process *process, const struct traced_thread *thread,
                      struct label_map *labels, struct raw_profile *raw);
