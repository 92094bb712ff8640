/* System calls by an instruction of the program's own. */
#pragma once

#include "case.h"

/* With optimisation, the number is loaded just before the instruction. */
static inline __attribute__((always_inline)) long inline_call(long number, long a, long b, long c,
                                                              long d)
{
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

/* The number is an argument, and every instruction is shorter than a jump. */
ASM_FUNCTION(any_call, "mov %rdi, %rax\n mov %rsi, %rdi\n mov %rdx, %rsi\n mov %rcx, %rdx\n"
                       "mov %r8, %r10\n syscall\n ret");
long any_call(long number, long a, long b, long c, long d);

/* A branch leads to the instruction itself, with a number other than the one loaded before it. */
ASM_FUNCTION(branching_call, "mov %rdi, %rax\n mov %rsi, %rdi\n mov %rdx, %rsi\n mov %rcx, %rdx\n"
                             "mov %r8, %r10\n test %rax, %rax\n jns 1f\n mov $39, %eax\n"
                             "1: syscall\n mov %rax, %rdx\n mov %rdx, %rax\n ret");
long branching_call(long number, long a, long b, long c, long d);
