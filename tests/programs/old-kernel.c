/* Preloaded into tare, this imitates a kernel from before Linux 5.9: it gives an old version, and
 * cuts a long read short, as such a kernel does when a CPU timer expires. If IS_BACKPORTED is
 * defined, it only gives the version. */
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *name)
{
    long result = syscall(SYS_uname, name);
    memcpy(name->release, "4.18.0", sizeof "4.18.0");
    return (int)result;
}

#ifndef IS_BACKPORTED
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc has reserved names.
ssize_t read(int fd, void *buffer, size_t size_bytes)
{
    enum { LONGEST_BYTES = 1 << 20 };
    return syscall(SYS_read, fd, buffer, size_bytes < LONGEST_BYTES ? size_bytes : LONGEST_BYTES);
}
#endif
