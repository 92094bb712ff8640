/* header_api: serves the zones, values and probes of include/tare.h. */
#pragma once

#include "channel/abi.h"
#include "channel/zone_buffer.h"

#include <stdbool.h>

/* Maps the books, whose descriptor comes next. Returns 0 or minus an error number. */
int64_t marks_start(int socket, const struct book_settings *settings);
const struct tare_hooks_v1_ *marks_hooks(void); /* NULL until it has started. */
void marks_arm(uint64_t addr, bool is_semaphore);
/* In a forked child, whose open zones were counted by its parent. */
void marks_leave_parent(void);
