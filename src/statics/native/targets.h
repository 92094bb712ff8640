/* targets: the addresses of the variables that code could write, and the entry of each. */
#pragma once

#include "statics/audit.h"
#include "statics/native/pointer_flow.h"

struct target {
    uint64_t addr, size_bytes;
    struct audit_entry *entry;
};

/* In an array of them by rising address, the one that holds addr, or NULL. */
const struct target *targets_at(const GArray *targets, uint64_t addr);
/* Whether addr is in one, or so near that an index may lead from it into one. */
bool targets_are_near(const GArray *targets, uint64_t addr);
/* The one that a use is about, or NULL. */
const struct target *targets_used(const GArray *targets, const struct use *use);
