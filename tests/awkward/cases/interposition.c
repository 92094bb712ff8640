// What: Overrides one of a library's functions and compares pointers to another; the library must
//       call the override, and the pointers must be equal.
// Build: -L. -linterposition -Wl,-rpath,'$ORIGIN'
// Library: -DLIBRARY
// Exit: 0
// Calls: total=1000 kept=2000 replaced=1000
#include "case.h"

int kept(void), total(void);
void *address_of_kept(void);

#ifdef LIBRARY
KEEP int replaced(void)
{
    return 1;
}

KEEP int kept(void)
{
    tick();
    return 20;
}

KEEP int total(void)
{
    return kept() + replaced();
}

void *address_of_kept(void)
{
    return (void *)kept;
}
#else
KEEP int replaced(void)
{
    return 300;
}

int main(void)
{
    for (int i = 0; i < 1000; i++)
        CHECK(total() == 320 && kept() == 20);
    CHECK(address_of_kept() == (void *)kept && dlsym(RTLD_DEFAULT, "kept") == (void *)kept);
    puts("one address, one override");
}
#endif
