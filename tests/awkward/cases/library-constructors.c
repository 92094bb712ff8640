// What: Makes calls and starts a thread before main, and makes calls after it, in the program and a
//       library that it links; all must count.
// Build: -L. -llibrary-constructors -Wl,-rpath,'$ORIGIN'
// Library: -DLIBRARY
// Exit: 0
// Calls: library_start=1 library_end=1 program_start=1 program_end=1 at_exit=1 tick=1000
// Calls: race=1000000
#include "case.h"

int library_started(void);

#ifdef LIBRARY
static int started;

__attribute__((constructor)) LOCAL void library_start(void)
{
    CHECK(getenv("PATH"));
    run_threads(1, race_a_million);
    work(200);
    started = 1;
}

__attribute__((destructor)) LOCAL void library_end(void)
{
    work(200);
    puts("library ended");
}

int library_started(void)
{
    return started;
}
#else
__attribute__((constructor)) LOCAL void program_start(void)
{
    work(200);
    CHECK(library_started());
}

__attribute__((destructor)) LOCAL void program_end(void)
{
    work(200);
    puts("program ended");
}

KEEP void at_exit(void)
{
    work(200);
}

int main(void)
{
    return atexit(at_exit);
}
#endif
