// What: Passes bad pointers to calls that tare looks into; each must fail with EFAULT.
// Exit: 0
// Calls: none
#include "case.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#define FAULTS(call) CHECK((call) == -1 && errno == EFAULT)

int main(void)
{
    void *volatile bad = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *arguments[] = { "true", NULL }, *bad_list[] = { "A=1", bad, NULL };
    FAULTS(execve("/bin/true", arguments, bad));
    FAULTS(execve("/bin/true", arguments, bad_list));
    FAULTS(execve(bad, arguments, environ));
    FAULTS(fexecve(open("/bin/true", O_RDONLY), arguments, bad_list));
    FAULTS(syscall(SYS_execveat, AT_FDCWD, "/bin/true", arguments, bad, 0));
    FAULTS(open(bad, O_WRONLY));
    FAULTS(syscall(SYS_rt_sigaction, 33, bad, NULL, 8));
    /* An emulator or a container may refuse these for another reason. */
    CHECK(syscall(SYS_clone3, bad, 64) == -1);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, bad) == -1);
}
