/* perf_ring: samples from the kernel's perf ring, taken from outside the program. */
#pragma once

#include "channel/registers.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_ring;

/* Samples these threads and all that they start. The error says what is missing and how to get it.
 */
struct perf_ring *perf_ring_open(const pid_t *tids, size_t count, int64_t period_ns, GError **err);
void perf_ring_close(struct perf_ring *perf); /* Accepts NULL. */
bool perf_ring_sees_kernel(const struct perf_ring *perf);
/* Returns when a ring is filling up, or after the timeout. Needs no lock. */
void perf_ring_wait(struct perf_ring *perf, int timeout_ms);

struct perf_sample {
    pid_t pid, tid;
    int64_t time_ns; /* CLOCK_MONOTONIC */
    uint64_t registers[REGISTER_COUNT];
    const char *stack; /* From the stack pointer upward. */
    uint64_t stack_bytes;
};

/* Returns how many samples were lost. */
int64_t perf_ring_drain(struct perf_ring *perf,
                        void (*take)(void *context, struct perf_sample *sample), void *context);
bool perf_ring_read_word(void *sample, uint64_t addr, uint64_t *word);

/* From each processor's folder: the registers to ask for, and their order in a sample. */
extern const uint64_t perf_register_mask;
extern const uint8_t perf_register_order[REGISTER_COUNT];
