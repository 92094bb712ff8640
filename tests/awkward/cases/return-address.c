// What: Tells its call sites apart by __builtin_return_address, as allocators and loggers do; each
//       address must lie in the real caller.
// Build: -rdynamic -fno-optimize-sibling-calls
// Exit: 0
// Calls: call_site=2000 first=1000 second=1000
#include "case.h"

KEEP void *call_site(void)
{
    burn(30000);
    return __builtin_return_address(0);
}

KEEP void *first(void)
{
    return call_site();
}
KEEP void *second(void)
{
    return call_site();
}

int main(void)
{
    for (int i = 0; i < 1000; i++) {
        Dl_info info;
        CHECK(dladdr(first(), &info) && info.dli_saddr == (void *)first);
        CHECK(dladdr(second(), &info) && info.dli_saddr == (void *)second);
    }
    puts("first second");
}
