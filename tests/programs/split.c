/* Burns 750 ms of CPU time in heavy() and 250 ms in light(), which is inlined into its caller. */
#include "clocks.h"

KEEP void heavy(void)
{
    SPIN(0.5);  /* longer line */
    SPIN(0.25); /* shorter line */
}

__attribute__((always_inline)) static inline void light(void)
{
    SPIN(0.25);
}

KEEP void holds_light(void)
{
    light();
}

int main(void)
{
    heavy();
    holds_light();
    return 0;
}
