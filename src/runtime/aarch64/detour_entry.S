/* Called from a detour (see patch/aarch64/detour.c), which has pushed x16 and x30. It saves every
 * register and flag, calls detour_hit(), and restores them. */

#define VECTORS (32 * 8)
#define FLAGS (VECTORS + 32 * 16)
#define SAVED_BYTES (FLAGS + 16)
#define EACH_OF_16 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define EACH_OF_32 EACH_OF_16, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define DWARF_PC 32

    .arch_extension sve

/* In these macros, op is str to save the registers and ldr to restore them. */
.macro general op
    .irp n, EACH_OF_16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    \op x\n, [sp, 8 * \n]
    .endr
.endm

.macro vectors op
    .irp n, EACH_OF_32
    \op q\n, [x29, VECTORS + 16 * \n]
    .endr
.endm

/* The SVE registers. A system call, or a write to a vector register, clears parts of them. */
.macro scalable op
    .irp n, EACH_OF_32
    \op z\n, [sp, 3 + \n, mul vl]
    .endr
    .irp n, EACH_OF_16
    \op p\n, [sp, \n, mul vl]
    .endr
.endm

.macro entry name, has_sve
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .cfi_startproc
    /* Unwind as from a signal, since the probed function resumes with its own value in x30. */
    .cfi_signal_frame
    .cfi_register DWARF_PC, x30
    .cfi_offset x30, 8
    hint 34 /* bti c */
    sub sp, sp, SAVED_BYTES
    .cfi_def_cfa_offset SAVED_BYTES
    general str
    str x30, [sp, FLAGS + 8]
    .cfi_rel_offset DWARF_PC, FLAGS + 8
    .cfi_rel_offset x29, 29 * 8
    mov x29, sp
    .cfi_def_cfa_register x29
    ldr x0, [sp, SAVED_BYTES]
    str x0, [sp, 16 * 8]
    ldr x0, [sp, SAVED_BYTES + 8]
    add x1, sp, SAVED_BYTES + 16
    stp x0, x1, [sp, 30 * 8]
    mrs x0, nzcv
    str x0, [sp, FLAGS]
    vectors str
    .if \has_sve
    addvl sp, sp, -32
    addvl sp, sp, -3
    scalable str
    rdffr p0.b
    str p0, [sp, 16, mul vl]
    .endif

    mov x0, x29
    add x1, x30, 16 /* The struct detour follows two instructions and this function's address. */
    bl detour_hit

    .if \has_sve
    ldr p0, [sp, 16, mul vl]
    wrffr p0.b
    scalable ldr
    .else
    vectors ldr
    .endif
    mov sp, x29
    .cfi_def_cfa_register sp
    ldr x0, [sp, FLAGS]
    ldr x16, [sp, FLAGS + 8]
    msr nzcv, x0
    general ldr
    add sp, sp, SAVED_BYTES
    .cfi_def_cfa_offset 0
    .cfi_register DWARF_PC, x16
    .cfi_restore x29
    ldr x30, [sp, 8]
    ret x16
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    entry trampoline_call_detour, 0
    entry trampoline_call_detour_sve, 1

    .section .note.GNU-stack, "", %progbits
