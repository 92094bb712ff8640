/* link: recovers the link register of a blocked thread. On AArch64, a call leaves its return
 * address in that register, and a leaf function never stores it. For a blocked thread the kernel
 * reports only sp and pc, so the leaf's caller has to be inferred. On x86-64 this does nothing. */
#pragma once

#include "unwind/cursor.h"

/* Sets the link register in `cursor`, if the innermost frame needs it and only one function can be
 * the caller. If that function has several calls that fit, the call site is uncertain, and this
 * returns the function's address in its binary. Otherwise it returns 0. */
uint64_t link_recover(struct cursor *cursor);
