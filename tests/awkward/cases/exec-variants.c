// What: Replaces itself through every exec function in turn; each image must get its arguments and
//       its environment, and its calls must count.
// Exit: 0
// Calls: tick=1100
#include "case.h"

int main(int argc, char **argv)
{
    int stage = argc > 1 ? atoi(argv[1]) : 0, variables = 0;
    while (environ[variables])
        variables++;
    printf("stage %d has %d variables\n", stage, variables);
    fflush(stdout);
    work(100);

    char next[16];
    snprintf(next, sizeof next, "%d", stage + 1);
    char *arguments[] = { "case", next, NULL }, *env[] = { "PATH=/nowhere:.", "OTHER=1", NULL };
    switch (stage) {
    case 0:
        return execl("./case", "case", next, NULL);
    case 1:
        return execv("./case", arguments);
    case 2:
        return execle("./case", "case", next, NULL, env);
    case 3:
        return execlp("case", "case", next, NULL);
    case 4:
        return execvp("case", arguments);
    case 5:
        return execvpe("case", arguments, env + 1);
    case 6:
        return execve("./case", arguments, env);
    case 7:
        return fexecve(open("case", O_RDONLY | O_CLOEXEC), arguments, env + 2);
    case 8:
        return execveat(AT_FDCWD, "case", arguments, env, 0);
    case 9:
        return (int)syscall(SYS_execve, "./case", arguments, environ);
    }
}
