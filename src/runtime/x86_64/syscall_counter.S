/* Called from a patched system call in libc (see patch/x86_64/syscall_counters.c), below the red
 * zone. r11d has the call's number, rax its result and rcx the site's address. It preserves all that
 * a system call does, except for the flags.
 *
 * A thread may be cancelled in here, and the patch has no unwind tables. So this frame claims to
 * return straight to the site. */

#define RED_ZONE_BYTES 128

    .text
    .globl syscall_counter
    .hidden syscall_counter
    .type syscall_counter, @function
    .balign 16
syscall_counter:
    .cfi_startproc
    .cfi_def_cfa_offset RED_ZONE_BYTES + 8
    .cfi_register rip, rcx
    endbr64
    push %rcx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rip, 0
    .irp name, rax, rdx, rsi, rdi, r8, r9, r10, rbp
    push %\name
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \name, 0
    .endr
    mov %r11d, %edi
    mov %rax, %rsi
    mov %rcx, %rdx
    lea RED_ZONE_BYTES + 10 * 8(%rsp), %rcx
    mov %rbp, %r8
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    and $-16, %rsp
    call syscall_counts_add
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
    .irp name, rbp, r10, r9, r8, rdi, rsi, rdx, rax
    pop %\name
    .cfi_adjust_cfa_offset -8
    .cfi_restore \name
    .endr
    pop %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register rip, rcx
    ret
    .cfi_endproc
    .size syscall_counter, . - syscall_counter

    .section .note.GNU-stack, "", @progbits
