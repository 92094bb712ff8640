/* emit: appends x86-64 instructions to a plan's code, and adds the edits that lead to them.
 *
 * A branch is emitted in two steps. The first appends it and returns its "field": the offset in the
 * area of its 32-bit distance. The second aims the field at a target, which may not be known until
 * later. */
#pragma once

#include "decode/insn.h"
#include "patch/plan_builder.h"

enum { JUMP_BYTES = 5, SHORT_JUMP_BYTES = 2, DISTANCE_BYTES = 4, MAX_INSN_BYTES = 15 };
enum { CACHE_LINE_BYTES = 64 };
enum { OP_CALL = 0xe8, OP_JUMP = 0xe9, OP_SHORT_JUMP = 0xeb, OP_TRAP = 0xcc };

/* Appends a jump and returns its field. `addr` and `sp_adjust_bytes` are its origin, as for
 * plan_builder_origin(). */
uint32_t emit_jump(struct plan *plan, uint64_t addr, int sp_adjust_bytes);
/* Appends code that has the same effect as `insn`, whose encoding is `bytes`. emit_can_move() must
 * allow it. If `insn` is a direct branch or call, returns the field to aim. A moved call returns to
 * its original return address, so code that is appended after it does not run. */
uint32_t emit_moved(struct plan *plan, const struct insn *insn, const uint8_t *bytes);
/* Whether emit_moved() can handle `insn`. */
bool emit_can_move(const struct insn *insn);

/* These aim `field` at an address in the module, or at an offset in the area. */
void emit_aim_at_module(struct plan *plan, uint32_t field, uint64_t addr);
void emit_aim_at_area(struct plan *plan, uint32_t field, uint32_t area_offset);

/* Adds an edit that replaces the bytes of `change` by a branch to `area_offset`. `opcode` is
 * OP_JUMP or OP_CALL. Prefixes pad the instruction to the length of the change, which is 5 to 15
 * bytes. */
void emit_transfer(struct plan *plan, struct code_change change, uint8_t opcode,
                   uint32_t area_offset);
/* Adds an edit that aims an existing branch at `area_offset`. `change.addr` is the address of its
 * 32-bit distance, which must end the instruction. */
void emit_retarget(struct plan *plan, struct code_change change, uint32_t area_offset);
