/* Confines itself in the way that its argument names, and then runs env with only A=1. Exits with
 * 77 if the kernel cannot confine it so. */
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older headers lack the last two fields. */
struct ruleset {
    uint64_t files, network, scopes;
};
enum { SCOPE_ABSTRACT_SOCKETS = 1 };

static int enter_landlock(struct ruleset ruleset)
{
    long rules = syscall(SYS_landlock_create_ruleset, &ruleset, sizeof ruleset, 0);
    const char *const folders[] = { "/usr", "/lib", "/etc" };
    for (size_t i = 0; ruleset.files && i < sizeof folders / sizeof *folders; i++) {
        struct landlock_path_beneath_attr rule = { ruleset.files,
                                                   open(folders[i], O_PATH | O_CLOEXEC) };
        syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    }
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return syscall(SYS_landlock_restrict_self, rules, 0) == 0;
}

static void run_env(char *const *env)
{
    execve("/usr/bin/env", (char *[]){ "env", NULL }, env);
    printf("%m\n");
    fflush(stdout);
}

/* The list or one of its strings is unreadable, from its start or after a while. */
static void try_bad_environments(void)
{
    size_t page_bytes = (size_t)getpagesize();
    char *page =
        mmap(NULL, 2 * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *hole = page + page_bytes;
    mprotect(hole, page_bytes, PROT_NONE);
    run_env((char **)hole);
    run_env((char *[]){ "A=1", (char *)8, NULL });
    memset(page, 'x', page_bytes);
    run_env((char *[]){ page, NULL });
    ((char **)hole)[-1] = "A=1";
    run_env((char **)hole - 1);
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    if (strcmp(way, "files") == 0 &&
        !enter_landlock((struct ruleset){ .files = LANDLOCK_ACCESS_FS_READ_FILE }))
        return 77;
    if (strcmp(way, "sockets") == 0 &&
        !enter_landlock((struct ruleset){ .scopes = SCOPE_ABSTRACT_SOCKETS }))
        return 77;
    if (strcmp(way, "bad-environments") == 0)
        try_bad_environments();
    run_env((char *[]){ "A=1", NULL });
    return 1;
}
