/* gpu_writer: the collector's end of the ring (see channel/gpu.h). Any thread may use it. */
#pragma once

#include "runtime/services.h"

#define EXPORTED __attribute__((visibility("default")))

uint64_t gpu_writer_now_ns(void);
/* It waits while the ring is full. A longer text than the ring takes is cut. */
void gpu_writer_send(struct gpu_message message, const char *text);
/* Says that a call is under way, unless it is a launch, which is over too soon for that to pay. */
void gpu_writer_begin(struct gpu_message call, const char *function);
void gpu_writer_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void gpu_writer_add_unreported(enum gpu_interface interface, int64_t launches);
void gpu_writer_set_buffering(bool is_buffering);
void gpu_writer_add_lost(uint64_t records);
