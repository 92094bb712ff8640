// What: Checks what the kernel promises of an alternate stack: nested handlers stay on it, it
// cannot
//       be changed from on it, registers survive, and SS_AUTODISARM drops it within a handler.
// Exit: 0
// Calls: outer=20 inner=20 disarmed=1
#include "case.h"

enum { SIZE = 65536 };
static char memory[SIZE];
static const stack_t stack = { .ss_sp = memory, .ss_size = SIZE };
static char *outer_frame;

static stack_t current_stack(void)
{
    stack_t now;
    CHECK(sigaltstack(NULL, &now) == 0);
    return now;
}

KEEP void inner(int number, siginfo_t *info, void *context)
{
    char *frame = __builtin_frame_address(0);
    CHECK(frame > memory && frame < outer_frame && info->si_signo == SIGUSR2);
    work(50);
}

KEEP void outer(int number, siginfo_t *info, void *context)
{
    outer_frame = __builtin_frame_address(0);
    CHECK(outer_frame > memory && (char *)context < memory + SIZE && (char *)info > outer_frame);
    CHECK(current_stack().ss_flags == SS_ONSTACK && current_stack().ss_sp == memory);
    CHECK(sigaltstack(&stack, NULL) == -1 && errno == EPERM);
    raise(SIGUSR2);
    CHECK(info->si_signo == SIGUSR1);
}

KEEP void disarmed(int number, siginfo_t *info, void *context)
{
    char *frame = __builtin_frame_address(0);
    CHECK(frame > memory && frame < memory + SIZE && current_stack().ss_flags == SS_DISABLE);
}

int main(void)
{
    CHECK(current_stack().ss_flags == SS_DISABLE);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = 1 }, NULL) == -1 && errno == ENOMEM);
    CHECK(sigaltstack(&stack, NULL) == 0);
    set_handler(SIGUSR1, outer, SA_ONSTACK);
    set_handler(SIGUSR2, inner, SA_ONSTACK);
    double sum = 0;
    for (int i = 0; i < 20; i++) {
        raise(SIGUSR1);
        sum += 0.5;
    }
    CHECK(sum == 10 && current_stack().ss_flags == 0);

    const int autodisarm = (int)(1U << 31);
    set_handler(SIGUSR1, disarmed, SA_ONSTACK);
    CHECK(sigaltstack(&(stack_t){ memory, autodisarm, SIZE }, NULL) == 0);
    raise(SIGUSR1);
    CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
    CHECK(current_stack().ss_flags == SS_DISABLE);
    puts("the alternate stack keeps its rules");
}
