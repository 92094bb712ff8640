// What: Resumes one coroutine on a new thread and on the main one in turn; a call that began on one
//       thread must return on another.
// Exit: 0
// Calls: body=1 step=200 tick=1000
#include "case.h"

#include <ucontext.h>

static ucontext_t coroutine, resumer;

KEEP int step(int i)
{
    work(5);
    CHECK(swapcontext(&coroutine, &resumer) == 0);
    return i;
}

KEEP void body(void)
{
    for (int i = 0; i < 200; i++)
        CHECK(step(i) == i);
    puts("200 steps");
}

static void *resume(void *unused)
{
    CHECK(swapcontext(&resumer, &coroutine) == 0);
    return unused;
}

int main(void)
{
    static char stack[64 * 1024];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    coroutine.uc_link = &resumer;
    makecontext(&coroutine, body, 0);
    for (int i = 0; i < 100; i++) {
        resume(NULL);
        run_threads(1, resume);
    }
    resume(NULL);
}
