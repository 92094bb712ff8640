/* With -DLIBRARY, a library that takes seconds to plan. Otherwise, a program that loads it, prints
 * how long that took, and calls each of the two functions once. */
#ifdef LIBRARY
/* Each function is 32 KB of `inc %eax` and `dec %eax`. */
__asm__(".text\n"
        ".macro filler\n"
        ".type filler\\@, @function\n"
        "filler\\@: .fill 8192, 4, 0xc8ffc0ff\n"
        "ret\n"
        ".size filler\\@, . - filler\\@\n"
        ".endm\n"
        ".rept 3000\n filler\n .endr");

int in_library(void)
{
    return 0;
}
#else
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline)) int in_program(void)
{
    double start_s = now_s();
    void *library = dlopen("./libvast.so", RTLD_NOW);
    printf("stall %f\n", now_s() - start_s);
    return ((int (*)(void))dlsym(library, "in_library"))();
}

int main(void)
{
    return in_program();
}
#endif
