/* Runs a copy of a function from anonymous memory, and names it in /tmp/perf-PID.map as JIT
 * compilers do. Build it with frame pointers and without optimisation. */
#include "clocks.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern char __start_pattern[], __stop_pattern[];

__attribute__((section("pattern"), used)) static void count_down(volatile long left)
{
    while (left > 0)
        left--;
}

KEEP void run_generated(void (*generated)(long))
{
    while (clock_s(CLOCK_THREAD_CPUTIME_ID) < 0.4)
        generated(1000000);
}

int main(void)
{
    size_t size = __stop_pattern - __start_pattern;
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, __start_pattern, size);
    mprotect(code, size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + size);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx JS:*count down app.js:3\n", (unsigned long)code, size);
    fclose(map);
    puts(path);
    run_generated((void (*)(long))code);
    return 0;
}
