// What: Takes backtraces in a timer's handler, as a profiler of its own does; from any instruction
//       of a loop of short calls they must reach main.
// Build: -rdynamic
// Exit: 0
// Calls: spin=1
#include "case.h"

#include <execinfo.h>

static volatile sig_atomic_t traces, whole;

int main(void);

static void on_alarm(int number, siginfo_t *info, void *context)
{
    if (traces == 200)
        return;
    void *frames[32];
    Dl_info symbol;
    for (int i = backtrace(frames, 32); i--;)
        whole += dladdr(frames[i], &symbol) && symbol.dli_saddr == (void *)main;
    traces++;
}

KEEP long mix(long x)
{
    return (x * x + 3) * x * x;
}

KEEP void spin(void)
{
    for (long x = 0; traces < 200;)
        x = mix(x);
}

int main(void)
{
    void *frame;
    backtrace(&frame, 1); // Loads the unwinder, which a handler may not do.
    set_handler(SIGALRM, on_alarm, 0);
    ualarm(500, 500);
    spin();
    ualarm(0, 0);
    printf("%d of 200 reached main\n", whole);
}
