/* header_api: serves the zones, values and probes of include/tare.h. */
#pragma once

#include "channel/abi.h"
#include "channel/zone_buffer.h"

#include <stdbool.h>

/* Maps the books, whose descriptor comes next. Returns 0 or minus an error number. */
int64_t header_api_start(int socket, const struct zone_buffer_settings *settings);
const struct tare_hooks_v1_ *header_api_hooks(void); /* NULL until it has started. */
void header_api_arm(uint64_t addr, bool is_semaphore);
/* In a forked child, whose open zones were counted by its parent. */
void header_api_leave_parent(void);
