// What: Reads and resets every signal's action and its alternate stack by instructions of its own;
//       it must see only what it has set, and survive the samples that follow.
// Needs: x86_64
// Exit: 0
// Calls: tick=3000
#include "raw.h"

static void on_signal(int number)
{
    (void)number;
}

static long by_inline_call(long number, long a, long b, long c, long d)
{
    CHECK(number == SYS_rt_sigaction);
    return inline_call(SYS_rt_sigaction, a, b, c, d);
}

int main(void)
{
    long (*const ways[])(long, long, long, long, long) = { by_inline_call, any_call,
                                                           branching_call };
    for (int way = 0; way < 3; way++) {
        signal(SIGUSR1, on_signal);
        for (long number = 1; number < NSIG; number++) {
            long reset[4] = { 0 }, old[4] = { 0 };
            ways[way](SYS_rt_sigaction, number, (long)reset, (long)old, 8);
            if (old[0] != (long)SIG_DFL && old[0] != (long)SIG_IGN)
                printf("%ld had %s\n", number, old[0] == (long)on_signal ? "ours" : "another");
        }
        work(1000);
    }
    stack_t stack = { 0 }, too_small = { .ss_sp = &stack, .ss_size = 1 };
    errno = EDOM;
    CHECK(inline_call(SYS_sigaltstack, 0, (long)&stack, 0, 0) == 0 && stack.ss_flags == SS_DISABLE);
    CHECK(any_call(SYS_sigaltstack, (long)&too_small, 0, 0, 0) == -ENOMEM && errno == EDOM);
}
