#include "record/tick_timer_check.h"

#include "base/fail.h"
#include "record/clock.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#define FIRST_SAFE_KERNEL "5.9"
#else
#define FIRST_SAFE_KERNEL "5.16"
#endif

static void ignore_signal(G_GNUC_UNUSED int signal)
{
}

static bool survives_long_read(timer_t timer)
{
    enum { SIZE_BYTES = 256 << 20 };
    void *buffer = mmap(NULL, SIZE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    timer_settime(timer, 0, &(struct itimerspec){ { 0, 1 }, { 0, 1 } }, NULL);
    ssize_t size = read(fd, buffer, SIZE_BYTES);
    close(fd);
    munmap(buffer, SIZE_BYTES);
    return size == SIZE_BYTES;
}

bool tick_timer_check(GError **err)
{
    timer_t timer = NULL;
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
        return fail_errno(err, "a CPU timer cannot be made; try raising `ulimit -i`");

    /* The programs that tare starts must still inherit the signal's action and mask. */
    struct sigaction old_action;
    sigset_t only_ours, old_mask;
    sigemptyset(&only_ours);
    sigaddset(&only_ours, SIGPROF);
    sigaction(SIGPROF, &(struct sigaction){ .sa_handler = ignore_signal }, &old_action);
    pthread_sigmask(SIG_UNBLOCK, &only_ours, &old_mask);
    /* Under gVisor the runtime pauses the timer for such calls; see runtime/waits/paused_call.h. */
    bool is_harmless = clock_is_emulated() || survives_long_read(timer);
    timer_delete(timer);
    signal(SIGPROF, SIG_IGN); /* This discards a signal that is still pending. */
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    sigaction(SIGPROF, &old_action, NULL);
    if (!is_harmless)
        return fail(err, "this kernel lets a CPU timer cut a long read or write short, so samples "
                         "need the perf ring; Linux " FIRST_SAFE_KERNEL " and later do not");
    return true;
}

bool tick_timer_interrupts_calls(void)
{
    static bool is_known, interrupts;
    struct utsname system;
    if (!is_known && uname(&system) == 0 && strverscmp(system.release, FIRST_SAFE_KERNEL) < 0)
        interrupts = !tick_timer_check(NULL);
    is_known = true;
    return interrupts;
}
