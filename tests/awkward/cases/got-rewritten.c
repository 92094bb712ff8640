// What: Rewrites the slot of a library's GOT through which it calls itself; the fake must run, and
//       the calls must still be counted.
// Library: -DLIBRARY -fsemantic-interposition
// Build: -L. -Wl,--no-as-needed -lgot-rewritten -Wl,-rpath,'$ORIGIN'
// Needs: x86_64
// Exit: 0
// Calls: inner=1 outer=2 fake=1
#include "case.h"

#include <link.h>

int outer(void);

#ifdef LIBRARY
KEEP int inner(void)
{
    return puts("real");
}

KEEP int outer(void)
{
    return inner() + 1;
}
#else
KEEP int fake(void)
{
    return puts("fake");
}

int main(void)
{
    outer();
    struct link_map *map = NULL;
    void *library = open_library("libgot-rewritten.so"), **slot = NULL;
    CHECK(dlinfo(library, RTLD_DI_LINKMAP, &map) == 0);
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_PLTGOT)
            slot = (void **)entry->d_un.d_ptr;
    CHECK(slot);
    while (*slot != dlsym(library, "inner"))
        slot++;
    *slot = (void *)fake;
    outer();
}
#endif
