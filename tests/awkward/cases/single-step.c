// What: Steps through calls by pointer with the trap flag; at the function's first instruction, the
//       handler must see the arguments in their registers.
// Needs: x86_64
// Exit: 0
// Calls: last_of_four=3
#include "case.h"

#include <ucontext.h>

enum { TRAP_FLAG = 0x100, FOURTH = 4444 };

static volatile sig_atomic_t is_stepping, has_seen_entry, wrong_steps;

KEEP long last_of_four(long a, long b, long c, long d)
{
    return d;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_EFL] =
        is_stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
    if (registers[REG_RIP] != (greg_t)last_of_four)
        return;
    has_seen_entry = 1;
    wrong_steps += registers[REG_RCX] != FOURTH;
}

int main(void)
{
    long (*volatile function)(long, long, long, long) = last_of_four;
    long sum = 0;
    set_handler(SIGTRAP, on_trap, 0);
    is_stepping = 1;
    raise(SIGTRAP);
    for (volatile int i = 0; i < 3; i++)
        sum += function(1, 2, 3, FOURTH);
    is_stepping = 0;
    printf("sum %ld, entry seen %d, wrong steps %d\n", sum, has_seen_entry, wrong_steps);
}
