/* branch: recognises direct calls and jumps without decoding the code around them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* If the bytes, which lie at addr, begin with a direct call or jump, returns its target; otherwise
 * 0. The bytes may be the middle of another instruction, so the caller must check the result. */
uint64_t branch_target(const uint8_t *bytes, size_t size_bytes, uint64_t addr);
/* Returns the target if the bytes are a whole function that only jumps elsewhere; otherwise 0. */
uint64_t branch_thunk_target(const uint8_t *bytes, size_t size_bytes, uint64_t addr);
