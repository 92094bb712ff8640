// What: Asks for SA_ONSTACK with no alternate stack, and needs a megabyte in the handler; that must
//       run on the thread's own stack.
// Exit: 0
// Calls: on_signal=5 tick=1000
#include "case.h"

KEEP void on_signal(int number, siginfo_t *info, void *context)
{
    char frame[1 << 20];
    memset(frame, number, sizeof frame);
    work(200);
    __asm__ volatile("" : : "r"(frame) : "memory");
}

int main(void)
{
    set_handler(SIGUSR1, on_signal, SA_ONSTACK);
    for (int i = 0; i < 5; i++)
        raise(SIGUSR1);
    puts("5 handlers finished");
}
