// What: Keeps values in call-clobbered registers across a call, as -fipa-ra allows; registers that
//       the callee leaves alone must keep their values.
// Build: -O2
// Needs: gcc x86_64
// Exit: 0
// Calls: leaf=100000 caller=1000
#include "case.h"

// Not noipa: the caller has to know which registers this uses.
__attribute__((noinline, noclone)) static long leaf(long value)
{
    return value * 1000 + 7;
}

#define LIVE(a, b, c, d) __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d))
#define LIVE_SSE(a, b, c, d) __asm__ volatile("" : "+x"(a), "+x"(b), "+x"(c), "+x"(d))

KEEP long caller(void)
{
    long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, n = 0, sum = 0;
    double k = 1, l = 2, m = 3, o = 4, p = 5, q = 6, r = 7, s = 8, t = 9, u = 10, v = 11, w = 12;
    while (n < 100) {
        sum += leaf(n++);
        LIVE(a, b, c, d);
        LIVE(e, f, g, h);
        LIVE(i, j, n, sum);
        LIVE_SSE(k, l, m, o);
        LIVE_SSE(p, q, r, s);
        LIVE_SSE(t, u, v, w);
    }
    return sum + a + b + c + d + e + f + g + h + i + j +
           (long)(k + l + m + o + p + q + r + s + t + u + v + w);
}

int main(void)
{
    for (int round = 0; round < 1000; round++) {
        CHECK(caller() == 4950700 + 55 + 78);
        burn(40000);
    }
    puts("registers kept");
}
