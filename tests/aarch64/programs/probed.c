/* Built with -DLIBRARY, has another maker's probe at a place where every register is in use.
 * The program checks them afterwards, and with an argument makes a branch that BTI forbids. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/sdt.h>

struct registers {
    uint64_t general[31], flags; /* x0 and x1 lead here, and are not filled. */
    uint64_t vectors[36 * 32];   /* Of up to 256 bytes: 32, and then the predicates. */
};

void pass_plain(const struct registers *before, struct registers *after);
void pass_scalable(const struct registers *before, struct registers *after);
void unmarked(void);

#ifdef LIBRARY
// clang-format off
#define LOW "2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
#define HIGH "16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30"
#define EACH(numbers, line) ".irp n, " numbers "\n" line "\n.endr\n"
#define GENERAL(op, base) EACH(LOW ", " HIGH, op " x\\n, [" base ", 8 * \\n]")
#define PLAIN(op) EACH("0, 1, " LOW ", " HIGH ", 31", op " q\\n, [x2, 16 * \\n]")
#define SCALABLE(op) EACH("0, 1, " LOW ", " HIGH ", 31", op " z\\n, [x2, \\n, mul vl]") \
    "addvl x2, x2, 31\n" EACH("0, 1, " LOW, op " p\\n, [x2, 8 + \\n, mul vl]")
#define OWN(op) EACH("19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30", op " x\\n, [sp, 8 * \\n]") \
    EACH("8, 9, 10, 11, 12, 13, 14, 15", op " d\\n, [sp, 8 * \\n]")
#define PASS(name, VECTORS)                                                                        \
    ".globl " name "\n.type " name ", %function\n" name ":\nhint 34\nsub sp, sp, 256\n" OWN("str") \
    "add x2, x0, 256\n" VECTORS("ldr") "ldr x2, [x0, 248]\nmsr nzcv, x2\n" GENERAL("ldr", "x0")    \
    STAP_PROBE_ASM(other, busy, -4@w3 8@x16 8@x30 8f@d2 -4@-5)                                     \
    GENERAL("str", "x1") "mrs x2, nzcv\nstr x2, [x1, 248]\nadd x2, x1, 256\n" VECTORS("str")       \
    OWN("ldr") "add sp, sp, 256\nret\n.size " name ", . - " name "\n"

__asm__(".text\n.arch_extension sve\n" PASS("pass_plain", PLAIN) PASS("pass_scalable", SCALABLE)
        ".globl unmarked\n.type unmarked, %function\nunmarked: ret\n");
// clang-format on
#else
int main(int argc, char **argv)
{
    static struct registers before, after;
    for (int i = 2; i < 31; i++)
        before.general[i] = i == 3 ? -3 : i;
    before.flags = 0xa0000000;
    for (size_t i = 0; i < sizeof before.vectors / sizeof *before.vectors; i++)
        memcpy(&before.vectors[i], &(double){ i % 2 ? (double)i + 0.1 : 1.5 }, sizeof(double));

    /* The first hit makes system calls, and the second does not. */
    int has_sve = (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
    for (int hit = 0; hit < 2; hit++) {
        after = before;
        (has_sve ? pass_scalable : pass_plain)(&before, &after);
        puts(memcmp(&before, &after, sizeof before) ? "changed" : "kept");
    }
    fflush(stdout);
    if (argc > 1 && argv[1])
        unmarked();
    return 0;
}
#endif
