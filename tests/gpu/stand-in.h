/* stand-in: plays both NVIDIA's driver and CUPTI, for a machine without a GPU. */
#pragma once

#include <cupti.h>

/* As the driver does in cuInit. */
void stand_in_inject(void);
/* Makes the callbacks of a call, which is named as cuptiGetCallbackName names it. Returns its id.
 */
uint32_t stand_in_enter(const char *name);
void stand_in_leave(const char *name, uint32_t correlation, int result);
uint64_t stand_in_now_ns(void);
/* Queues a record, if its kind is enabled. It is unfinished until the time at which it ends. */
void stand_in_record(const void *record, size_t record_bytes);
/* Numbers so many calls that nobody follows. */
void stand_in_skip_calls(uint32_t count);
void stand_in_drop(size_t records);
