/* The ways in which functions begin. Each returns its argument plus one. */
#define BEGIN(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

    .arch armv8.5-a
    .text
BEGIN(landing)
    bti c
    add x0, x0, 1
    ret
END(landing)

BEGIN(a_key)
    paciasp
    stp x29, x30, [sp, -16]!
    add x0, x0, 1
    ldp x29, x30, [sp], 16
    autiasp
    ret
END(a_key)

BEGIN(b_key)
    pacibsp
    add x0, x0, 1
    autibsp
    ret
END(b_key)

BEGIN(page)
    bti c
    adrp x1, one
    ldr x1, [x1, :lo12:one]
    add x0, x0, x1
    ret
END(page)

BEGIN(tail_call)
    bti c
    b 1f
END(tail_call)
1:  add x0, x0, 1
    ret

BEGIN(loop_at_start)
    bti c
1:  add x0, x0, 1
    cbz x0, 1b
    ret
END(loop_at_start)

BEGIN(literal)
    bti c
    ldr x1, one
    add x0, x0, x1
    ret
END(literal)

    .balign 8
one:
    .quad 1
    .section .note.GNU-stack, "", %progbits
