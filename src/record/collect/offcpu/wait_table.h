/* wait_table: every distinct thing that a recording's threads have waited for, before it has a
 * name. The first are the kinds of waits.h, under their own numbers. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

enum object_kind { OBJECT_NONE, OBJECT_TEXT, OBJECT_VARIABLE, OBJECT_THREAD, OBJECT_PROCESS };

struct wait_object {
    enum object_kind kind;
    uint32_t module; /* Of a variable. */
    uint64_t value;  /* A GQuark, an address in the image, a tid or a pid. */
};

/* The thread that held a lock, at one moment. */
struct holder {
    int32_t tid;  /* 0 if unknown. */
    int32_t node; /* Its stack. */
    int32_t wait; /* A cause without a holder; none while it was running. */
};

#define HOLDER_UNKNOWN ((struct holder){ 0, PROFILE_NONE, PROFILE_NONE })

struct raw_wait {
    struct wait_object object;
    int32_t type; /* From waits.h. */
    struct holder holder;
};

struct wait_table {
    GHashTable *numbers;
    GArray *rows;
};

void wait_table_init(struct wait_table *table);
void wait_table_clear(struct wait_table *table);
bool wait_table_is_full(const struct wait_table *table);
/* Each returns the number of a cause with more detail, or once there is no room, the one given. */
int32_t wait_table_with_object(struct wait_table *table, int32_t type, struct wait_object object);
int32_t wait_table_with_holder(struct wait_table *table, int32_t wait, struct holder holder);
