// What: Exports functions named like libc's that abort; tare's runtime must not reach them.
// Build: -fno-builtin -rdynamic
// Exit: 0
// Calls: tick=1000 race=1000000
#include "case.h"

#define TRAP(name)                                                                                 \
    void trap_##name(void) __asm__(#name);                                                         \
    void trap_##name(void)                                                                         \
    {                                                                                              \
        abort();                                                                                   \
    }

TRAP(open)
TRAP(close)
TRAP(read)
TRAP(mmap)
TRAP(mprotect)
TRAP(socket)
TRAP(connect)
TRAP(clock_gettime)
TRAP(getpid)

int main(void)
{
    run_threads(1, race_a_million);
    pid_t pid = fork();
    work(500);
    if (pid)
        printf("child gave %d\n", await_child(pid));
}
