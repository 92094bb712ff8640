// What: Loads and unloads a library that makes calls from its constructor and destructor; they must
//       count, and dlerror must stay the program's.
// Library: -DLIBRARY
// Exit: 0
// Calls: plugin_start=5 plugin_end=5 tick=1000
#include "case.h"

#ifdef LIBRARY
__attribute__((constructor)) LOCAL void plugin_start(void)
{
    work(120);
}

__attribute__((destructor)) LOCAL void plugin_end(void)
{
    work(80);
}
#else
int main(void)
{
    CHECK(!dlerror());
    for (int i = 0; i < 5; i++)
        CHECK(dlclose(open_library("./libplugin-constructors.so")) == 0 && !dlerror());
    CHECK(!dlopen("./missing.so", RTLD_NOW));
    run_threads(1, race_a_million);
    puts(dlerror());
}
#endif
