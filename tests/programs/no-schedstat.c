/* Preloaded into tare, this imitates what a current gVisor lacks: schedstat, steps in the coarse
 * clock, and holes in files. Unlike the gVisor that Debian has, it leaves the GS base usable. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

int open(const char *path, int flags, ...)
{
    enum { WORKING_FOLDER = -100 };
    va_list more;
    va_start(more, flags);
    int mode = va_arg(more, int);
    va_end(more);
    return (int)syscall(SYS_openat, WORKING_FOLDER, strstr(path, "/schedstat") ? "" : path, flags,
                        mode);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_getres(clockid_t clock, struct timespec *step)
{
    (void)clock;
    *step = (struct timespec){ 0, 1 };
    return 0;
}

int fallocate(int fd, int mode, off_t start, off_t size)
{
    errno = EOPNOTSUPP;
    return mode ? -1 : (int)syscall(SYS_fallocate, fd, mode, start, size);
}
