/* emit: instructions that hooks and detours both put into a plan. */
#pragma once

#include "patch/plan_builder.h"

void emit_word(struct plan *plan, uint32_t insn);
void emit_branch(struct plan *plan, uint64_t addr); /* To an address of the module. */
void emit_load(struct plan *plan, unsigned reg, uint32_t distance_bytes); /* From itself. */
/* Replaces the module's instruction at addr by a branch into the area. */
void emit_transfer(struct plan *plan, uint64_t addr, const uint8_t *before, uint32_t area_offset);
