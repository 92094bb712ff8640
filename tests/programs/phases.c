/* Computes in early() for half a second of wall time, in middle() for two, in late() for half.
 * Prints the longest call of middle(), and how long the machine kept the program off a core. */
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
    double longest_s = 0;
    while (clock_s(CLOCK_MONOTONIC) < start_s + 0.5)
        early();
    for (double now_s = clock_s(CLOCK_MONOTONIC); now_s < start_s + 2.5;) {
        middle();
        double call_s = clock_s(CLOCK_MONOTONIC) - now_s;
        longest_s = call_s > longest_s ? call_s : longest_s;
        now_s += call_s;
    }
    while (clock_s(CLOCK_MONOTONIC) < start_s + 3)
        late();
    printf("longest %f\n", longest_s);
    printf("delay %f\n", clock_s(CLOCK_MONOTONIC) - start_s - clock_s(CLOCK_THREAD_CPUTIME_ID));
    return 0;
}
