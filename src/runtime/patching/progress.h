/* progress: tells when another thread of this process has left the instruction that it was at. */
#pragma once

#include <stdint.h>

enum { PROGRESS_TIMEOUT_NS = 2000000000 };

/* Returns once the thread has run for a while, is asleep or has gone, or else at the deadline,
 * which is on CLOCK_MONOTONIC. It sends no signal, since that would interrupt system calls. */
void progress_await(int32_t tid, uint64_t deadline_ns);
