/* signal_wrapper calls signal_prepare_frame(), and then jumps to the program's handler. Because it
 * jumps, it adds no frame to the program's backtraces. */
    .text
    .globl signal_wrapper
    .hidden signal_wrapper
    .type signal_wrapper, %function
signal_wrapper:
    .cfi_startproc
    hint 34 /* bti c */
    stp x29, x30, [sp, -48]!
    .cfi_def_cfa_offset 48
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    stp x0, x1, [sp, 16]
    str x2, [sp, 32]
    add x1, sp, 48
    mov x2, x29
    bl signal_prepare_frame
    mov x16, x0
    mov x17, x1
    ldp x0, x1, [sp, 16]
    ldr x2, [sp, 32]
    ldp x29, x30, [sp], 48
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    add x1, x1, x17 /* The frame may have moved to another stack. */
    add x2, x2, x17
    add x29, x29, x17
    add sp, sp, x17
    br x16
    .cfi_endproc
    .size signal_wrapper, . - signal_wrapper

    .section .note.GNU-stack, "", %progbits
