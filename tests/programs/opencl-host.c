/* Loads each library in turn, runs its main with "poll", and unloads it.
 * Usage: opencl-host LIBRARY... */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*run)(int, char **) = library ? dlsym(library, "main") : NULL;
        if (!run || run(2, (char *[]){ argv[i], "poll", NULL }) != 0 || dlclose(library) != 0)
            return 1;
    }
}
