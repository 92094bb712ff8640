// What: Looks up faulting instructions by their address and steps over them, as virtual machines
//       do; the handler must see the original address and may change it. A trap is never
//       moved, since handlers read it, so trap_first has no count.
// Needs: x86_64
// Exit: 0
// Calls: trap_later=500 tick=500
#include "case.h"

long trap_first(void), trap_later(void);

ASM_FUNCTION(trap_first, "ud2; mov $1, %eax; ret");
ASM_FUNCTION(trap_later, "mov $1, %eax; add $1, %eax; ud2; add $1, %eax; ret");

static char *volatile expected;

static void skip(int number, siginfo_t *info, void *context)
{
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    CHECK(*pc == (greg_t)expected);
    CHECK(info->si_addr == expected);
    *pc += 2;
}

int main(void)
{
    set_handler(SIGILL, skip, 0);
    for (int i = 0; i < 500; i++) {
        expected = (char *)trap_first;
        CHECK(trap_first() == 1);
        expected = (char *)trap_later + 8;
        CHECK(trap_later() == 3);
        tick();
    }
    puts("1000 traps skipped");
}
