/* Loads one plugin after another, usually at the same address, and has each call back by pointer.
 * With -DCALLER=NAME it is such a plugin, whose calling function has that name.
 * Usage: reloaded-callers PLUGIN...    each makes 100 calls more than the one before */
#ifdef CALLER
__attribute__((noinline)) static void CALLER(void (*function)(void), int calls)
{
    while (calls--)
        function();
}

void (*const run)(void (*)(void), int) = CALLER;
#else
#include <dlfcn.h>

static void callback(void)
{
    static volatile int calls;
    calls++;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        if (!plugin)
            return 1;
        void (**run)(void (*)(void), int) = dlsym(plugin, "run");
        (*run)(callback, 100 * i);
        dlclose(plugin);
    }
}
#endif
