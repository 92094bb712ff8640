/* Calls work() for about a second. With the argument "wait", it first prints its pid. With "seize",
 * it instead reads a pid, and traces that process until it ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static int work(int round)
{
    return usleep(10000) + round;
}

static int seize(void)
{
    char line[32];
    pid_t pid = fgets(line, sizeof line, stdin) ? (pid_t)strtol(line, NULL, 10) : 0;
    if (pid <= 0 || ptrace(PTRACE_SEIZE, pid, 0, 0) != 0)
        return 1;
    for (int status = 0; waitpid(pid, &status, 0) == pid && WIFSTOPPED(status);)
        ptrace(PTRACE_CONT, pid, 0, WSTOPSIG(status));
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "seize") == 0)
        return seize();
    if (argc > 1) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Yama would only allow an ancestor. */
        printf("%d\n", getpid());
        fflush(stdout);
    }
    for (int round = 0; round < 100; round++)
        work(round);
    return 0;
}
