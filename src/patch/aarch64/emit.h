/* emit: appends AArch64 instructions to a plan's code, for hooks and detours. */
#pragma once

#include "patch/plan_builder.h"

void emit_word(struct plan *plan, uint32_t insn);
void emit_branch(struct plan *plan, uint64_t addr); /* Appends a branch to `addr` in the module. */
/* Appends a load of register `reg` from the word that lies `distance_bytes` after the load. */
void emit_load(struct plan *plan, unsigned reg, uint32_t distance_bytes);
/* Adds an edit that replaces the instruction `before`, at `addr` in the module, by a branch to
 * `area_offset`. */
void emit_transfer(struct plan *plan, uint64_t addr, const uint8_t *before, uint32_t area_offset);
