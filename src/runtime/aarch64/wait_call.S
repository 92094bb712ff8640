/* long wait_call(a, b, c, d, e, f, g, function): see channel/wait_marker.h. */
#include "channel/wait_marker.h"

    .text
    .globl wait_call
    .hidden wait_call
    .type wait_call, %function
wait_call:
    .cfi_startproc
    hint 34 /* bti c */
    sub sp, sp, 32
    .cfi_def_cfa_offset 32
    stp x29, x30, [sp, 16]
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    add x29, sp, 16
    ldr x16, =WAIT_MARKER
    adr x17, 1f
    stp x16, x17, [sp]
    blr x7
1:  str xzr, [sp]
    ldp x29, x30, [sp, 16]
    .cfi_restore x29
    .cfi_restore x30
    add sp, sp, 32
    .cfi_def_cfa_offset 0
    ret
    .cfi_endproc
    .size wait_call, . - wait_call

    .section .note.GNU-stack, "", %progbits
