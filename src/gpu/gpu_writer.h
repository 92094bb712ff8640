/* gpu_writer: the collector's end of the ring (see channel/gpu.h). Any thread may use it. */
#pragma once

#include "runtime/services.h"

#define EXPORTED __attribute__((visibility("default")))

uint64_t outbox_now_ns(void);
/* It waits while the ring is full. A longer text than the ring takes is cut. */
void outbox_send(struct gpu_message message, const char *text);
/* Says that a call is under way, unless it is a launch, which is over too soon for that to pay. */
void outbox_begin(struct gpu_message call, const char *function);
void outbox_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void outbox_add_unreported(enum gpu_interface interface, int64_t launches);
void outbox_set_buffering(bool is_buffering);
void outbox_add_lost(uint64_t records);
