// What: Replaces itself by exec with an environment of one variable; the new image must see only
//       that variable, and its calls must count.
// Exit: 0
// Calls: tick=2000
#include "case.h"

int main(int argc, char **argv)
{
    work(1000);
    if (argc == 1)
        CHECK(execve(argv[0], (char *[]){ argv[0], "again", NULL }, (char *[]){ "ONLY=1", NULL }) !=
              -1);
    CHECK(environ[0] && strcmp(environ[0], "ONLY=1") == 0 && !environ[1]);
    puts(environ[0]);
}
