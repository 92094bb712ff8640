// What: Keeps tables that look like padding right after functions too short for a jump. One has a
//       symbol, one only a pointer to it, and one neither. None may be overwritten.
// Needs: x86_64
// Exit: 0
// Calls: before_symbol=1? before_pointer=1? before_long=1? before_padding=1
#include "case.h"

#define SHORT_FUNCTION(name)                                                                       \
    ".p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name ": ret\n.size " #name ", "  \
    "1\n"

// clang-format off
__asm__(".pushsection .text\n"
        SHORT_FUNCTION(before_symbol)
        ".type with_symbol, @object\nwith_symbol: .fill 15, 1, 0xcc\n.size with_symbol, 15\n"
        SHORT_FUNCTION(before_pointer)
        ".Lwith_pointer: .fill 15, 1, 0x90\n"
        SHORT_FUNCTION(before_long)
        ".fill 47, 1, 0xcc\n"
        SHORT_FUNCTION(before_padding)
        SHORT_FUNCTION(last)
        ".popsection\n.pushsection .data\n.p2align 3\n"
        "table_middle: .quad .Lwith_pointer + 7\n.popsection");
// clang-format on

void before_symbol(void), before_pointer(void), before_long(void), before_padding(void);
extern const unsigned char *volatile table_middle;
static void (*volatile functions[])(void) = { before_symbol, before_pointer, before_long,
                                              before_padding };
static volatile size_t one = 1;

KEEP void check_table(const unsigned char *table, size_t size, unsigned char filler)
{
    for (size_t i = 0; i < size; i++)
        CHECK(table[i] == filler);
}

/* Hides where the address comes from, so that only the table itself can protect it. */
KEEP const unsigned char *after(int function)
{
    return (const unsigned char *)functions[function] + one;
}

int main(void)
{
    for (int i = 0; i < 4; i++)
        functions[i]();
    check_table(after(0), 15, 0xcc);
    check_table(table_middle - 7, 15, 0x90);
    check_table(after(2), 47, 0xcc);
    work(100);
}
