/* wait_marker: lets the recorder unwind a thread that has blocked under a wait hook on AArch64.
 *
 * A function such as syscall() keeps its return address in a register, which the kernel does not
 * report, and a hook calls it through a pointer, so the call cannot be found in the code either.
 * The hook therefore puts this word on top of the stack, followed by that return address. */
#pragma once

#define WAIT_MARKER 0x7461726577616974 /* "tarewait" */
