// What: Passes variadic arguments counted in al, arguments on the stack, a static chain in r10, and
//       arguments as Windows does; all must arrive.
// Needs: x86_64
// Exit: 0
// Calls: variadic=1000 on_the_stack=1000 chained=1000 windows=1000
#include "case.h"

#include <stdarg.h>

KEEP double variadic(int pairs, ...)
{
    va_list arguments;
    va_start(arguments, pairs);
    double sum = 0;
    while (pairs--) {
        sum += va_arg(arguments, int);
        sum += va_arg(arguments, double);
    }
    va_end(arguments);
    return sum;
}

KEEP long on_the_stack(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
    return i * 100 + h * 10 + g + a + b + c + d + e + f;
}

KEEP __attribute__((ms_abi)) double windows(long a, double b, long c, double d, long e)
{
    return (double)(a + c + e) * b - d;
}

void *chained(void);
ASM_FUNCTION(chained, "mov %r10, %rax; ret");

int main(void)
{
    void *(*volatile closure)(void) = chained;
    for (int i = 0; i < 1000; i++) {
        CHECK(variadic(7, i, .5, 1, .5, 1, .5, 1, .5, 1, .5, 1, .5, 1, 1.) == i + 10);
        CHECK(on_the_stack(i, 1, 1, 1, 1, 1, 2, 3, 4) == i + 437);
        CHECK(windows(i, 2, 3, 4, 5) == 2 * i + 12);
        CHECK(__builtin_call_with_static_chain(closure(), &i) == &i);
        tick();
    }
    puts("all arguments arrived");
}
