// What: Interleaves eight swapcontext coroutines that yield from nested calls; each call must
//       return on the stack that made it.
// Exit: 0
// Calls: body=8 step=4000 yield=4000
#include "case.h"

#include <ucontext.h>

enum { COUNT = 8, STEPS = 500, STACK = 64 * 1024 };
static ucontext_t scheduler, contexts[COUNT];
static long sums[COUNT];

KEEP int yield(int id)
{
    CHECK(swapcontext(&contexts[id], &scheduler) == 0);
    return id;
}

KEEP long step(int id, int i)
{
    burn(30000);
    return yield(id) + i;
}

KEEP void body(int id)
{
    for (int i = 0; i < STEPS; i++)
        sums[id] += step(id, i);
}

int main(void)
{
    for (int id = 0; id < COUNT; id++) {
        getcontext(&contexts[id]);
        contexts[id].uc_stack = (stack_t){ .ss_sp = malloc(STACK), .ss_size = STACK };
        contexts[id].uc_link = &scheduler;
        makecontext(&contexts[id], (void (*)(void))body, 1, id);
    }
    for (int i = 0; i <= STEPS; i++)
        for (int id = 0; id < COUNT; id++)
            swapcontext(&scheduler, &contexts[id]);
    for (int id = 0; id < COUNT; id++)
        CHECK(sums[id] == id * STEPS + STEPS * (STEPS - 1) / 2);
    printf("last sum %ld\n", sums[COUNT - 1]);
}
