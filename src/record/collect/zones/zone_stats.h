/* zone_stats: one thread's zones, values and probe hits, from its books to the ledger. */
#pragma once

#include "record/target/process.h"

/* What a thread's timeline needs of its books. */
typedef struct legend {
    GArray *meanings;   /* Of meaning, by label; it may be shorter. */
    GArray *unfinished; /* Of unfinished_zone. */
} Legend;

struct meaning {
    enum label_kind kind;
    int32_t row; /* The glossary's zone, quantity or probe. */
};

struct legend legend_new(void);
void legend_clear(struct legend *legend);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Legend, legend_clear)

void marks_restart(const struct subject *subject, struct watch *watch);
/* Appends those of the ledger's next thread, or finds that the subject is damaged. */
void marks_settle(struct subject *subject, const struct watch *watch, struct legend *legend,
                  struct ledger *ledger);
