/* The ways from a trace into the runtime. A trace has no unwind data, so for a signal handler that
 * unwinds, these frames return straight to the caller of the function being entered. */

.macro FROM_TRAMPOLINE name, function
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    .cfi_def_cfa_offset 24 /* A struct trampoline_frame. */
    call \function
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
FROM_TRAMPOLINE trampoline_call_arcs, arcs_count
FROM_TRAMPOLINE trampoline_call_timing, timing_enter

    .section .note.GNU-stack, "", @progbits
