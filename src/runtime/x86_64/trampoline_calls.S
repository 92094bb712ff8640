/* The entry points that trampolines call. A trampoline has no unwind tables. So that a signal
 * handler can still unwind, these frames claim to return straight to the program's calling
 * function. */

.macro FROM_TRAMPOLINE name, function
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    .cfi_def_cfa_offset 24 /* The size of struct trampoline_frame. */
    call \function
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
FROM_TRAMPOLINE trampoline_call_arcs, arcs_count
FROM_TRAMPOLINE trampoline_call_timing, timing_enter

    .section .note.GNU-stack, "", @progbits
