/* unwind: turns a thread's registers and stack into a list of frames. It runs in the recorder, on a
 * copy of the stack or on a blocked thread's memory, and never inside the program.
 *
 * A walk starts at the innermost frame and repeats two steps: find the rule for the current
 * address, and apply it to get the caller's registers. A rule comes from the best source available:
 *
 * 1. The DWARF unwind tables, in .eh_frame or else .debug_frame.
 * 2. The function's own instructions, if no table covers it.
 * 3. The frame pointer, for generated code and code without a symbol.
 *
 * Sometimes a rule needs a register that is unknown. For a blocked thread, the kernel reports only
 * the stack pointer and the pc. The frame is then found by searching the stack.
 *
 * The program's memory may hold anything, so every read can fail and every walk is bounded. Once a
 * step has relied on a guess, each later return address must be plausible. A walk that cannot be
 * trusted stops, because a truncated stack is better than a wrong one.
 *
 * The files, from the bottom up:
 *
 *   target.h      what the caller supplies about the process.
 *   state.h       the registers of one frame.
 *   rule.h        one rule, and how to apply it. expression.h evaluates its DWARF.
 *   outline.h     what a function's instructions show about its frame.
 *   rules.h       chooses and caches the rule for each address.
 *   cursor.h      one step of a walk.
 *   search.h      finds a frame on the stack. fit.h checks each candidate.
 *   abi.h, edge.h, link.h   what differs between processors. */
#pragma once

#include "unwind/target.h"

struct unwind_frame {
    void *owner; /* The pointer that find_code gave for this address. */
    /* An address in the binary, inside the instruction being run. In a caller, it is the last byte
     * of the call. */
    uint64_t addr;
    uint64_t sp; /* The stack pointer at that instruction. The frame's own data lies above it. */
};

/* Unwinds the thread that has these `registers`. Replaces the contents of `frames` with a struct
 * unwind_frame for each frame, innermost first. There are none if the pc is not in code. Returns
 * true if the stack is complete, meaning that it reaches the root of the thread or coroutine. */
bool unwind_stack(const struct unwind_target *target, const struct unwind_registers *registers,
                  GArray *frames);
