// What: Names its own callers with backtrace and dladdr; it must see its real frames and no others.
// Build: -rdynamic -fno-optimize-sibling-calls
// Exit: 0
// Calls: outer=1000 middle=1000 inner=1000
#include "case.h"

#include <execinfo.h>

KEEP void inner(void)
{
    static const char *const expected[] = { "inner", "middle", "outer", "main" };
    void *frames[4];
    burn(40000);
    CHECK(backtrace(frames, 4) == 4);
    for (int i = 0; i < 4; i++) {
        Dl_info info;
        CHECK(dladdr(frames[i], &info) && info.dli_sname &&
              strcmp(info.dli_sname, expected[i]) == 0);
    }
}

KEEP void middle(void)
{
    inner();
}
KEEP void outer(void)
{
    middle();
}

int main(void)
{
    for (int i = 0; i < 1000; i++)
        outer();
    puts("inner middle outer main");
}
