// What: Loads one path again and again, while two different libraries take turns at that path and
// at
//       the same address. It also writes to the code of one load. Each load must run its own code.
// Library: -DLIBRARY -DFIRST
// Library: -DLIBRARY
// Exit: 0
// Calls: first_step=2000 second_step=3000?
#include "case.h"

#include <stdbool.h>
#include <stdint.h>

#if defined(LIBRARY) && defined(FIRST)
KEEP int first_step(int sum)
{
    return sum + 1;
}

KEEP int plugin_run(void)
{
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum = first_step(sum);
    return sum;
}
#elif defined(LIBRARY)
KEEP int second_step(int sum)
{
    return sum + 2;
}

KEEP int plugin_run(void)
{
    int sum = 0;
    for (int i = 0; i < 150; i++)
        sum = second_step(sum);
    return sum;
}
#else
static void make_writable(void *function)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    CHECK(mprotect((void *)((uintptr_t)function & -page_bytes), page_bytes,
                   PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
}

int main(void)
{
    for (int i = 0; i < 40; i++) {
        bool is_first = i / 5 % 2 == 0;
        unlink("current.so");
        CHECK(link(is_first ? "libdlopen-replaced.so" : "libdlopen-replaced2.so", "current.so") ==
              0);
        void *library = open_library("./current.so");
        if (i == 17)
            make_writable(dlsym(library, "second_step"));
        CHECK(run_plugin(library) == (is_first ? 100 : 300));
        CHECK(dlclose(library) == 0);
    }
    puts("40 loads");
}
#endif
