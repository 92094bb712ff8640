// What: Unblocks three pending signals at once; each handler must run on the program's alternate
//       stack, with its own arguments, and the interrupted code must keep its registers.
// Exit: 0
// Calls: handler=60
#include "case.h"

enum { SIZE = 1 << 18 };
static char memory[SIZE];

static int is_on_stack(const void *addr)
{
    return (const char *)addr > memory && (const char *)addr < memory + SIZE;
}

KEEP void handler(int number, siginfo_t *info, void *context)
{
    stack_t now;
    CHECK(sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_ONSTACK);
    CHECK(is_on_stack(__builtin_frame_address(0)) && is_on_stack(info) && is_on_stack(context));
    work(50); /* Samples now overwrite what was left on tare's stack. */
    CHECK(info->si_signo == number);
    printf("%d %.1f\n", number, number / 2.0);
}

int main(void)
{
    static const int numbers[] = { SIGUSR1, SIGUSR2, SIGTERM };
    CHECK(sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = SIZE }, NULL) == 0);
    sigset_t all;
    sigfillset(&all);
    double sum = 0;
    for (int round = 0; round < 20; round++, sum += 0.5) {
        sigprocmask(SIG_BLOCK, &all, NULL);
        for (int i = 0; i < 3; i++) {
            /* A handler without SA_ONSTACK stays on the stack of the one that it interrupts. */
            set_handler(numbers[i], handler, i == 1 && round % 2 ? 0 : SA_ONSTACK);
            raise(numbers[i]);
        }
        sigprocmask(SIG_UNBLOCK, &all, NULL);
    }
    CHECK(sum == 10);
}
