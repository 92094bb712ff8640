/* headroom: lets optional work that needs much memory find out beforehand whether it would fit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each reason for leaving work out for lack of memory begins with these words. */
#define HEADROOM_LACKING "tare had too little memory"

/* Returns whether tare can allocate `size_bytes` more, and still have a reserve for its other work.
 * The limits are `ulimit -v` and `-d`, that of tare's cgroup, and the machine's free memory. */
bool headroom_has(size_t size_bytes);

/* Makes the same check for work that allocates gradually, and on success reserves `size_bytes`
 * against other claims. If a large claim would fit but for other claims, it waits until they are
 * released. So a thread must not hold two claims at once. */
bool headroom_claim(size_t size_bytes);
/* Ends a successful claim of `size_bytes`. */
void headroom_release(size_t size_bytes);

/* Under `ulimit -v` or `-d`, keeps threads from reserving address space that they will never use.
 * Call it before the first thread starts. */
void headroom_save_address_space(void);
