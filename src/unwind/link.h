/* link: where a call leaves its return address in a register, a leaf function never stores it, and
 * the kernel does not tell it for a blocked thread. */
#pragma once

#include "unwind/cursor.h"

/* Fills in that register, if the innermost frame needs it and only one function can be the caller.
 * If that function has several calls that fit, returns its address in its binary; otherwise 0. */
uint64_t link_recover(struct cursor *cursor);
