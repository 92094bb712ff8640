/* Does a little work every few milliseconds until the file "stop" appears. Then it starts a thread,
 * a child and another program, and makes the file "stopped". */
#include "clocks.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

KEEP void *serve(void *unused)
{
    SPIN(0.005);
    return unused;
}

int main(void)
{
    for (int i = 0; i < 600 && access("stop", F_OK) != 0; i++) {
        serve(NULL);
        usleep(100000);
    }
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, NULL) || pthread_join(thread, NULL))
        return 1;
    if (fork() == 0)
        execlp("touch", "touch", "stopped", NULL);
    return wait(NULL) < 0;
}
