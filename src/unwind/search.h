/* search: finds a frame by scanning the stack, when the registers are not enough. That happens when
 * a blocked thread's frame pointer is unknown, and in code with neither unwind tables nor a frame
 * pointer. A cursor is the current frame of a walk up the stack (see cursor.h). */
#pragma once

#include "unwind/cursor.h"

/* Sets the register that `cursor` lacks, for a cursor of which cursor_is_lost() is true. Returns
 * false if no position fits, or if it is ambiguous which does. */
bool search_frame(struct cursor *cursor);
/* Checks a `cursor` that rests on a guess. Returns whether a walk from it reaches a root without
 * meeting a contradiction. */
bool search_confirms(const struct cursor *cursor);
