/* Computes in early() for half a second of wall time, in middle() for two, in late() for half. */
#include "clocks.h"

#include <stdio.h>

#define PHASE(name)                                                                                \
    KEEP void name(void)                                                                           \
    {                                                                                              \
        SPIN_BY(CLOCK_MONOTONIC, 0.01);                                                            \
    }

PHASE(early)
PHASE(middle)
PHASE(late)

int main(void)
{
    double start_s = clock_s(CLOCK_MONOTONIC);
    int middle_calls = 0;
    while (clock_s(CLOCK_MONOTONIC) < start_s + 0.5)
        early();
    for (; clock_s(CLOCK_MONOTONIC) < start_s + 2.5; middle_calls++)
        middle();
    while (clock_s(CLOCK_MONOTONIC) < start_s + 3)
        late();
    printf("middle %d\n", middle_calls);
    return 0;
}
