/* Opens and closes a library again and again. Usage: reload LIBRARY COUNT */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: reload LIBRARY COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--) {
        void *library = dlopen(argv[1], RTLD_NOW);
        if (!library || dlclose(library) != 0) {
            fprintf(stderr, "reload: %s\n", dlerror());
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
