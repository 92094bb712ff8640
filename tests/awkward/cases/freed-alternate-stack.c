// What: Frees its alternate stack without unsetting it, which is harmless while no signal comes,
// and
//       uses that memory for data.
// Exit: 0
// Calls: tick=2000
#include "case.h"

int main(void)
{
    enum { SIZE = 65536 };
    static volatile char memory[SIZE];
    set_handler(SIGSEGV, (void *)abort, SA_ONSTACK);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = (char *)memory, .ss_size = SIZE }, NULL) == 0);
    work(2000);
    for (int i = 0; i < SIZE; i++)
        CHECK(memory[i] == 0);
    puts("no byte has changed");
}
