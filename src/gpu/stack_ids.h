/* stack_ids: the number of the calling thread's stack (see channel/stack_id.h). A stack that the
 * thread has met before costs one comparison for each frame. */
#pragma once

#include <stdint.h>

uint32_t stack_ids_current(void);
