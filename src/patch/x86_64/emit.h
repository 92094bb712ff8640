/* emit: x86-64 code for a plan's area, and edits that lead there. */
#pragma once

#include "decode/insn.h"
#include "patch/plan_builder.h"

enum { JUMP_BYTES = 5, SHORT_JUMP_BYTES = 2, DISTANCE_BYTES = 4, MAX_INSN_BYTES = 15 };
enum { OP_CALL = 0xe8, OP_JUMP = 0xe9, OP_SHORT_JUMP = 0xeb, OP_TRAP = 0xcc };

/* Puts a jump that stands for addr. Returns the offset of its field, which is yet to be aimed. */
uint32_t emit_jump(struct plan *plan, uint64_t addr, int sp_adjust_bytes);
/* Puts what does the work of an instruction that is not pinned. Returns the offset of a field to
 * be aimed if it is direct. A call still returns to the original, so nothing after it is run. */
uint32_t emit_moved(struct plan *plan, const struct insn *insn, const uint8_t *bytes);
bool emit_can_move(const struct insn *insn);

void emit_aim_at_module(struct plan *plan, uint32_t field, uint64_t addr);
void emit_aim_at_area(struct plan *plan, uint32_t field, uint32_t area_offset);

/* Replaces bytes of the module by a jump or call to the area that is exactly as long. */
void emit_transfer(struct plan *plan, struct code_change change, uint8_t opcode,
                   uint32_t area_offset);
/* Changes only the 32-bit field at change.addr, which ends its instruction. */
void emit_retarget(struct plan *plan, struct code_change change, uint32_t area_offset);
