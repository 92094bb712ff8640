// What: Calls a function from a timer's handler that interrupts calls of the same function; both
//       must count.
// Exit: 0
// Calls: race=20000200
#include "case.h"

static volatile sig_atomic_t handled;

static void on_alarm(int number, siginfo_t *info, void *context)
{
    if (handled < 200) {
        handled++;
        race();
    }
}

int main(void)
{
    set_handler(SIGALRM, on_alarm, 0);
    ualarm(200, 200);
    for (int i = 0; i < 20; i++)
        race_a_million(NULL);
    while (handled < 200)
        pause();
    ualarm(0, 0);
    puts("200 signals");
}
