/* header_api: connects the zones, values and probes of include/tare.h to the runtime. */
#pragma once

#include "channel/abi.h"
#include "channel/zone_buffer.h"

#include <stdbool.h>

/* Receives and maps the file of zone buffers. Returns 0 or minus an error number. */
int64_t header_api_start(int socket, const struct zone_buffer_settings *settings);
/* Returns the functions that tare.h calls, or NULL until header_api_start() has succeeded. */
const struct tare_hooks_v1_ *header_api_hooks(void);
/* Increments the probe's semaphore at addr, or else sets the module's pointer to the hooks at
 * addr. */
void header_api_arm(uint64_t addr, bool is_semaphore);
/* Call this in a forked child. Zones that were open at the fork are left to the parent to
 * record. */
void header_api_leave_parent(void);
