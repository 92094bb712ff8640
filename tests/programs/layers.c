/* A program and two libraries, each built from this file with -DLAYER=its number. */
#include "clocks.h"

void inner(void), outer(void), outer_by_tail_call(void), call_back(void (*function)(void));
static volatile long sink;

#if LAYER == 2
KEEP void inner(void)
{
    sink++;
}
#elif LAYER == 1
KEEP void outer(void)
{
    inner();
    sink++;
}

KEEP void outer_by_tail_call(void)
{
    sink++;
    inner();
}

KEEP void call_back(void (*function)(void))
{
    function();
    sink++;
}
#else
KEEP void callback(void)
{
    sink++;
}

int main(void)
{
    for (int i = 0; i < 1000; i++) {
        inner();
        if (i % 10 == 0)
            outer();
        if (i % 100 == 0)
            outer_by_tail_call();
    }
    call_back(callback);
    return 0;
}
#endif
