/* The handlers of a pool's functions (see heap/heap_hooks.h). A compiler that knows such a function
 * may keep values across a call in any register that it does not change, so these save them all.
 * The runtime's own code leaves the vector registers alone. */

.macro SAVE registers:vararg
.irp register, \registers
    push \register
    .cfi_adjust_cfa_offset 8
.endr
.endm

.macro RESTORE registers:vararg
.irp register, \registers
    pop \register
    .cfi_adjust_cfa_offset -8
.endr
.endm

/* This leaves the arguments in order at the stack pointer, and 72 bytes below the return address. */
.macro BEGIN name, pool
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    SAVE %rax, %r11, %r10, %r9, %r8, %rcx, %rdx, %rsi, %rdi
    mov $\pool, %edi
    mov %rsp, %rsi
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
.irp pool, 0, 1, 2, 3
BEGIN heap_on_POOL_ALLOCATE_\pool, \pool
    lea 80(%rsp), %rdx
    call heap_pool_allocate
    mov %rax, 64(%rsp)
    RESTORE %rdi, %rsi, %rdx, %rcx, %r8, %r9, %r10, %r11, %rax
    ret
END heap_on_POOL_ALLOCATE_\pool

BEGIN heap_on_POOL_FREE_\pool, \pool
    call heap_pool_free
    mov %rax, -8(%rsp) /* This stays within the red zone, where no signal can overwrite it. */
    RESTORE %rdi, %rsi, %rdx, %rcx, %r8, %r9, %r10, %r11, %rax
    jmp *-80(%rsp)
END heap_on_POOL_FREE_\pool
.endr

    .section .note.GNU-stack, "", @progbits
