// What: Faults on the first instruction of a function, repairs the page in a one-shot handler, then
//       faults again; it must die of SIGSEGV and no call may be lost or doubled.
// Build: -O2
// Exit: 139
// Calls: tick=2000 store=2 on_fault=1
#include "case.h"

static long *page;

KEEP void store(long *place)
{
    *place = 42;
}

KEEP void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    CHECK(number == SIGSEGV && info->si_addr == page);
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

int main(void)
{
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(
        SIGSEGV,
        &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND },
        NULL);
    work(2000);
    store(page);
    printf("stored %ld\n", *page);
    fflush(stdout);
    mprotect(page, 4096, PROT_NONE);
    store(page);
}
