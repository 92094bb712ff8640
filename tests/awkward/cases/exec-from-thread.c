// What: Execs from a second thread while the first computes, which gives that thread the first
//       one's id; both images must count.
// Exit: 0
// Calls: tick=1000
#include "case.h"

static void *replace(void *unused)
{
    work(500);
    execl("./case", "case", "again", NULL);
    exit(1);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        start_thread(replace, NULL);
        for (;;)
            burn(1000);
    }
    work(500);
    puts(argv[1]);
}
