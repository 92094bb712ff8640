/* wait_table: every distinct thing that a recording's threads have waited for, before it has a
 * name. The first are the kinds of waits.h, under their own numbers. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

enum object_kind { OBJECT_NONE, OBJECT_TEXT, OBJECT_VARIABLE, OBJECT_THREAD, OBJECT_PROCESS };

struct object {
    enum object_kind kind;
    uint32_t image; /* Of a variable. */
    uint64_t value; /* A GQuark, an address in the image, a tid or a pid. */
};

/* The thread that held a lock, at one moment. */
struct holder {
    int32_t tid;  /* 0 if unknown. */
    int32_t node; /* Its stack. */
    int32_t wait; /* A cause without a holder; none while it was running. */
};

#define HOLDER_UNKNOWN ((struct holder){ 0, PROFILE_NONE, PROFILE_NONE })

struct cause {
    struct object object;
    int32_t way; /* From waits.h. */
    struct holder holder;
};

struct causes {
    GHashTable *numbers;
    GArray *rows;
};

void causes_init(struct causes *causes);
void causes_clear(struct causes *causes);
bool causes_are_full(const struct causes *causes);
/* Each returns the number of a cause with more detail, or once there is no room, the one given. */
int32_t causes_with_object(struct causes *causes, int32_t way, struct object object);
int32_t causes_with_holder(struct causes *causes, int32_t cause, struct holder holder);
