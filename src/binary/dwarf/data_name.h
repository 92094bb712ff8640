/* data_name: what the source calls the lock, or other small thing, at an address of static data. */
#pragma once

#include "binary/binary.h"

/* A variable's name, and with debug data the way into it: "logger.mutex", "buckets[].lock".
 * NULL if no symbol covers addr. */
char *data_name_at(struct binary *binary, uint64_t addr);
