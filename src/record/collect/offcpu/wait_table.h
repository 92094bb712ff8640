/* wait_table: numbers every distinct wait of a recording, before it has a name. A wait is a type,
 * an object and, for a lock, a holder. The first rows are the bare types of wait_type.h, so a type
 * is also a wait's number. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

enum object_kind { OBJECT_NONE, OBJECT_TEXT, OBJECT_VARIABLE, OBJECT_THREAD, OBJECT_PROCESS };

struct wait_object {
    enum object_kind kind;
    uint32_t module; /* The id of the module that has the variable. */
    uint64_t value;  /* By kind: a GQuark, an address in the module, a tid or a pid. */
};

/* The thread that held a lock, at one moment. */
struct holder {
    int32_t tid;  /* 0 if unknown. */
    int32_t node; /* Its stack, or PROFILE_NONE if that is unknown. */
    int32_t wait; /* Its own wait, without a holder, or PROFILE_NONE if it was running. */
};

#define HOLDER_UNKNOWN ((struct holder){ 0, PROFILE_NONE, PROFILE_NONE })

struct raw_wait {
    struct wait_object object;
    int32_t type; /* See wait_type.h. */
    struct holder holder;
};

struct wait_table {
    GHashTable *numbers;
    GArray *rows;
};

void wait_table_init(struct wait_table *table);
void wait_table_clear(struct wait_table *table);
bool wait_table_is_full(const struct wait_table *table);
/* Each returns the number of the wait that adds this object or holder to the given one. If that
 * wait is new and the table is full, it returns the number that it was given. */
int32_t wait_table_with_object(struct wait_table *table, int32_t type, struct wait_object object);
int32_t wait_table_with_holder(struct wait_table *table, int32_t wait, struct holder holder);
