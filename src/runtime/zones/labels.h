/* labels: numbers the names of a process, and the paths of its zone tree. They are never freed,
 * and a forked child keeps them. Nothing here takes a lock. */
#pragma once

#include "channel/zone_buffer.h"

#include <stdbool.h>

/* As tare.h passes it. */
struct naming {
    const char *site, *name;
    size_t size;
    bool is_literal;
};

struct path {
    uint16_t parent, label;
};

bool labels_start(uint32_t label_limit);
uint64_t labels_hash(const char *name, size_t size); /* Of as much as a label keeps. */
/* Both of these have an answer even when their table is full. */
uint32_t labels_find(enum label_kind kind, struct naming naming);
/* A label that is on the parent's path already leads back to there, so recursion ends. */
uint32_t labels_find_path(uint32_t parent, uint32_t label);

const struct label *labels_at(uint32_t number);
struct path labels_path_at(uint32_t number); /* Its label is 0 if there is no such path. */
