// What: Prints the actions, mask and alternate stack that it inherits, then sets its own; all must
//       read back as without tare.
// Exit: 0
// Calls: tick=1000
#include "case.h"

static void handler(int number, siginfo_t *info, void *context)
{
}

static void print_state(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action = { 0 };
        int result = sigaction(number, NULL, &action);
        CHECK(action.sa_sigaction == handler || action.sa_handler == SIG_DFL ||
              action.sa_handler == SIG_IGN);
        if (action.sa_handler != SIG_DFL || action.sa_flags || result || sigismember(&mask, number))
            printf("%d: %d %d %x %d %d\n", number, result, action.sa_handler == SIG_IGN,
                   action.sa_flags, sigismember(&action.sa_mask, SIGPROF),
                   sigismember(&mask, number));
    }
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0);
    printf("stack %d %zu\n", stack.ss_flags, stack.ss_size);
}

int main(void)
{
    static char alternate[32768];
    print_state();
    set_handler(SIGSEGV, handler, SA_ONSTACK | SA_RESETHAND);
    set_handler(SIGPROF, handler, SA_RESTART);
    set_handler(SIGRTMAX, handler, SA_NODEFER);
    CHECK(signal(SIGPROF, SIG_IGN) == (void (*)(int))handler);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = 1 }, NULL) == -1 &&
          errno == ENOMEM);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL) == 0);
    work(500);
    print_state();
    CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
    work(500);
    print_state();
}
