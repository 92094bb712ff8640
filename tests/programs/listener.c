/* Makes the file "ready", then prints each signal that it gets and each line that it reads. It
 * ends, with status 7, once half a second has passed since a SIGINT or SIGTERM: time enough for a
 * second copy of the signal to come. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(void)
{
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGINT);
    sigaddset(&heard, SIGTERM);
    sigaddset(&heard, SIGCONT);
    sigaddset(&heard, SIGUSR1);
    sigprocmask(SIG_BLOCK, &heard, NULL);
    struct pollfd sources[] = { { signalfd(-1, &heard, 0), POLLIN, 0 },
                                { isatty(0) ? 0 : -1, POLLIN, 0 } };
    setlinebuf(stdout);
    puts("listening");
    close(creat("ready", 0644));

    for (int timeout_ms = 60000; poll(sources, 2, timeout_ms) > 0;) {
        struct signalfd_siginfo info;
        char line[64];
        if (sources[0].revents && read(sources[0].fd, &info, sizeof info) > 0) {
            printf("got %s\n", sigabbrev_np((int)info.ssi_signo));
            if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM)
                timeout_ms = 500;
        } else if (fgets(line, sizeof line, stdin)) {
            printf("read %s", line);
        } else {
            return 1;
        }
    }
    return 7;
}
