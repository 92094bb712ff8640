// What: Calls a function that an ifunc resolver picks before any constructor runs; the calls must
//       count under the implementation chosen.
// Exit: 0
// Calls: scale_by_shift=10000
#include "case.h"

static volatile int prefer_shift = 1;

LOCAL long scale_by_shift(long value)
{
    burn(4000);
    return value << 3;
}

LOCAL long scale_by_nothing(long value)
{
    return value;
}

__attribute__((no_instrument_function)) static long (*resolve_scale(void))(long)
{
    return prefer_shift ? scale_by_shift : scale_by_nothing;
}

long scale(long value) __attribute__((ifunc("resolve_scale")));

int main(void)
{
    long (*volatile pointer)(long) = scale;
    long sum = 0;
    for (long i = 0; i < 5000; i++)
        sum += scale(i) + pointer(i);
    CHECK(sum == 199960000);
    printf("sum %ld\n", sum);
}
