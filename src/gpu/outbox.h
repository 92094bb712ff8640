/* outbox: the collector's end of the ring (see channel/gpu.h). Any thread may use it. */
#pragma once

#include "runtime/services.h"

#define EXPORTED __attribute__((visibility("default")))

uint64_t outbox_now_ns(void);
/* It waits while the ring is full. A longer text than the ring takes is cut. */
void outbox_send(struct gpu_message message, const char *text);
void outbox_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void outbox_add_unreported(int64_t launches);
void outbox_set_buffering(bool is_buffering);
void outbox_add_lost(uint64_t records);
