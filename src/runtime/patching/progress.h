/* progress: waits until another thread of this process has left the instruction that it was at. */
#pragma once

#include <stdint.h>

enum { PROGRESS_TIMEOUT_NS = 2000000000 };

/* Returns once thread tid has run for a while, is asleep or has exited, or else at deadline_ns on
 * CLOCK_MONOTONIC. It sends no signal, since that would interrupt the thread's system calls. */
void progress_await(int32_t tid, uint64_t deadline_ns);
