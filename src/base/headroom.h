/* headroom: lets optional work that needs much memory find out beforehand whether it would fit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each reason for leaving work out for lack of memory begins with these words. */
#define HEADROOM_LACKING "tare had too little memory"

/* Returns whether tare can take size_bytes more, and still have a reserve for its other work. The
 * bounds are `ulimit -v` and `-d`, the limit of tare's cgroup, and the machine's free memory. */
bool headroom_has(size_t size_bytes);

/* Makes the same check for work that takes its memory gradually. After a claim has succeeded, other
 * claims cannot count on that memory until it is released. If only such claims are in the way, a
 * large claim waits for them, so a thread must not hold two at once. */
bool headroom_claim(size_t size_bytes);
void headroom_release(size_t size_bytes);

/* Under `ulimit -v` or `-d`, keeps threads from reserving address space that they will never use.
 * Call it before the first thread starts. */
void headroom_save_address_space(void);
