/* Enters and leaves signal handlers, without adding a frame to the program's backtraces.
 *
 * signal_wrapper calls signal_prepare_frame(), and then jumps to the program's handler.
 * signal_return is the restorer of the runtime's own handlers. signal_return_to_copy is the
 * restorer for a signal that interrupted copied code. See signal_frame.c. */
#include <sys/syscall.h>

    .text

    .globl signal_wrapper
    .hidden signal_wrapper
    .type signal_wrapper, @function
signal_wrapper:
    .cfi_startproc
    endbr64
    mov %rsp, %rcx
    .irp argument, rdi, rsi, rdx
    push %\argument
    .cfi_adjust_cfa_offset 8
    .endr
    call signal_prepare_frame
    mov %rdx, %rcx
    .irp argument, rdx, rsi, rdi
    pop %\argument
    .cfi_adjust_cfa_offset -8
    .endr
    add %rcx, %rsi /* The frame may have moved to another stack. */
    add %rcx, %rdx
    add %rcx, %rsp
    mov %rax, %r11
    xor %eax, %eax
    jmp *%r11
    .cfi_endproc
    .size signal_wrapper, . - signal_wrapper

/* The unwind rules of the restorers, in which rsp points to a ucontext_t. GREG(index) is the DWARF
 * expression for the address of gregs[index]: DW_OP_breg7 and an offset. */
#define GREG(index) 0x77, ((40 + 8 * (index)) & 0x7f) | 0x80, (40 + 8 * (index)) >> 7
#define SAVED(dwarf, index) .cfi_escape 0x10, dwarf, 3, GREG(index) /* DW_CFA_expression */

    .globl signal_return_to_copy, signal_return
    .hidden signal_return_to_copy, signal_return
    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, GREG(15), 0x06 /* DW_CFA_def_cfa_expression, ending in DW_OP_deref */
    SAVED(8, 0); SAVED(9, 1); SAVED(10, 2); SAVED(11, 3); SAVED(12, 4); SAVED(13, 5)
    SAVED(14, 6); SAVED(15, 7); SAVED(5, 8); SAVED(4, 9); SAVED(6, 10); SAVED(3, 11)
    SAVED(1, 12); SAVED(0, 13); SAVED(2, 14); SAVED(7, 15); SAVED(16, 16)
    nop /* Unwinders look up the byte before a return address. */
signal_return_to_copy:
    mov %rsp, %rdi
    call signal_resume_copy
signal_return:
    mov $SYS_rt_sigreturn, %rax
    syscall
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
