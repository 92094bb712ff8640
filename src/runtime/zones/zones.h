/* zones: each thread's stack of open zones, and their times. */
#pragma once

#include "channel/abi.h"

#include <stdbool.h>

bool zones_start(void); /* Once the scribes are attached. */
void zones_leave_parent(void);

struct tare_zone zones_begin(const char *site, const char *name, size_t size, unsigned flags);
void zones_end(uint64_t id, uint64_t start_ticks);
