// What: Computes in a handler that leaves 1 KiB of its classic 8 KiB alternate stack, too little
//       for another signal frame.
// Exit: 0
// Calls: on_signal=10 tick=2000
#include "case.h"

enum { GUARD = 65536, SIZE = 8192 };
static char *lowest;

KEEP void on_signal(int number, siginfo_t *info, void *context)
{
    long left = (char *)__builtin_frame_address(0) - lowest;
    CHECK(left > 1024 && left < SIZE);
    char filler[left - 1024];
    __asm__ volatile("" : : "r"(filler) : "memory");
    work(100);
    __asm__ volatile("" : : "r"(filler) : "memory");
}

int main(void)
{
    lowest =
        (char *)mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + GUARD;
    CHECK(mprotect(lowest, SIZE, PROT_READ | PROT_WRITE) == 0);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = lowest, .ss_size = SIZE }, NULL) == 0);
    set_handler(SIGUSR1, on_signal, SA_ONSTACK);
    for (int i = 0; i < 10; i++) {
        raise(SIGUSR1);
        work(100);
    }
    puts("10 handlers finished");
}
