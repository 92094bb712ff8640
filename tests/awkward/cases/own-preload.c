// What: Execs itself with an LD_PRELOAD of its own amid other variables; that library must take
//       effect, and the environment keep its values and order.
// Library: -DLIBRARY
// Exit: 0
// Calls: tick=1000 getppid=1
#include "case.h"

#ifdef LIBRARY
KEEP pid_t getppid(void)
{
    work(1000);
    return -42;
}
#else
int main(int argc, char **argv)
{
    char *env[] = { "Z=first", "LD_PRELOAD=./libown-preload.so", "ASAN_OPTIONS=verbosity=0",
                    "A=last", NULL };
    if (argc == 1)
        return execle("./case", "case", "again", NULL, env);
    CHECK(getppid() == -42);
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
}
#endif
