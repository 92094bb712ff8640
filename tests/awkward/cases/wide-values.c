// What: Passes and returns AVX vectors, long doubles, 128-bit integers and structs; every bit must
//       arrive.
// Build: -mavx
// Needs: avx
// Exit: 0
// Calls: vectors=10000 extended=10000 complex_extended=10000 wide=10000 mixed=10000 pair=10000
// Calls: large=10000
#include "case.h"

#include <complex.h>
#include <immintrin.h>

struct Mixed {
    long count;
    double weight;
};
struct Pair {
    double x, y;
};
struct Large {
    long words[9];
};

KEEP __m256d vectors(__m256d a, __m256d b, __m256d c, __m256d d, __m256d e, __m256d f, __m256d g,
                     __m256d h)
{
    return a + b + c + d + e + f + g + h;
}
KEEP long double extended(long double a, long double b)
{
    return a + b;
}
KEEP long double complex complex_extended(long double a)
{
    return a - a * I;
}
KEEP __int128 wide(__int128 a, __int128 b)
{
    return a * b;
}
KEEP struct Mixed mixed(struct Mixed m)
{
    return (struct Mixed){ m.count + 1, m.weight * 2 };
}
KEEP struct Pair pair(struct Pair p)
{
    return (struct Pair){ p.y + 1, p.x + 1 };
}
KEEP struct Large large(struct Large l)
{
    l.words[8] += l.words[0];
    return l;
}

int main(void)
{
    for (long i = 0; i < 10000; i++) {
        __m256d v = { i, 1, 2, i + 3 };
        v = vectors(v, v, v, v, v, v, v, v);
        CHECK(v[0] == 8 * i && v[1] == 8 && v[2] == 16 && v[3] == 8 * i + 24);
        CHECK(extended(0x1p63L, i) - 0x1p63L == i);
        CHECK(complex_extended(i) == i - (long double)i * I);
        CHECK(wide((__int128)1 << 80 | 1, i) == ((__int128)i << 80 | i));
        struct Mixed m = mixed((struct Mixed){ i, i });
        CHECK(m.count == i + 1 && m.weight == 2 * i);
        struct Pair p = pair((struct Pair){ i, 5 });
        CHECK(p.x == 6 && p.y == i + 1);
        CHECK(large((struct Large){ { [0] = i, [8] = 1 } }).words[8] == i + 1);
        burn(4000);
    }
    puts("all values arrived");
}
