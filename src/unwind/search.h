/* search: finds a frame that the registers do not lead to, as when a blocked thread's frame pointer
 * is unknown. */
#pragma once

#include "unwind/cursor.h"

/* Fills in the register that a lost cursor lacks. */
bool search_frame(struct cursor *cursor);
/* Whether the walk from a guessed cursor ends at a root, and nothing on the way contradicts it. */
bool search_confirms(const struct cursor *cursor);
