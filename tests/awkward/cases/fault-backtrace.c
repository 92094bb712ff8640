// What: Faults on a function's first instruction and takes a backtrace in the handler, as crash
//       reporters do; it must name that function and its callers.
// Build: -O2 -rdynamic -fno-optimize-sibling-calls
// Exit: 3
// Calls: tick=1000 load=1 outer=1
#include "case.h"

#include <execinfo.h>

static void on_fault(int number, siginfo_t *info, void *context)
{
    void *frames[32];
    Dl_info symbol;
    int count = backtrace(frames, 32);
    for (int i = 0; i < count; i++)
        if (dladdr(frames[i], &symbol) && symbol.dli_sname)
            puts(symbol.dli_sname);
    exit(3);
}

KEEP long load(const volatile long *place)
{
    return *place;
}

KEEP long outer(const long *place)
{
    return load(place) + 1;
}

int main(void)
{
    set_handler(SIGSEGV, on_fault, 0);
    work(1000);
    return (int)outer(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
