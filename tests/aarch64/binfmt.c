/* Usage: binfmt QEMU [OPTION...] -- COMMAND...
 * Runs a command, and hands every AArch64 program that it or its descendants start to qemu-user.
 * binfmt_misc would do the same, but for the whole machine. This is for an x86-64 host. */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 2048, RED_ZONE_BYTES = 128 };

/* A process that is stopped at its execve, and the arguments that it is to use instead. */
struct exec {
    int memory;
    uint64_t sp;
    uint64_t words[MAX_WORDS];
    size_t count;
};

static uint64_t pointer_at(const struct exec *exec, uint64_t vector, size_t index)
{
    uint64_t word = 0;
    return pread(exec->memory, &word, sizeof word, (off_t)(vector + index * sizeof word)) > 0 ? word
                                                                                              : 0;
}

static const char *text_at(const struct exec *exec, uint64_t addr)
{
    static char text[1 << 14];
    ssize_t size = pread(exec->memory, text, sizeof text - 1, (off_t)addr);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

static uint64_t push(struct exec *exec, const void *bytes, size_t size)
{
    exec->sp = (exec->sp - size) & -sizeof exec->sp;
    if (pwrite(exec->memory, bytes, size, (off_t)exec->sp) != (ssize_t)size)
        warn("no room for QEMU's arguments");
    return exec->sp;
}

static void add(struct exec *exec, uint64_t word)
{
    if (exec->count == MAX_WORDS)
        errx(1, "too many arguments and variables");
    exec->words[exec->count++] = word;
}

static void add_text(struct exec *exec, const char *text)
{
    add(exec, push(exec, text, strlen(text) + 1));
}

/* As options, so that LD_PRELOAD is not for QEMU itself. It puts the last one first, and would
 * split one at a comma. */
static void add_environment(struct exec *exec, uint64_t env)
{
    size_t count = 0;
    while (pointer_at(exec, env, count))
        count++;
    while (count-- > 0) {
        const char *variable = text_at(exec, pointer_at(exec, env, count));
        if (!strchr(variable, '=') || strchr(variable, ','))
            continue;
        add_text(exec, "-E");
        add(exec, pointer_at(exec, env, count));
    }
}

static bool is_aarch64(pid_t pid, const char *path)
{
    char whole[PATH_MAX];
    if (snprintf(whole, sizeof whole, "/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path) >=
        (int)sizeof whole)
        return false;
    Elf64_Ehdr header = { 0 };
    int fd = open(whole, O_RDONLY | O_NONBLOCK);
    bool is_read = read(fd, &header, sizeof header) == sizeof header;
    close(fd);
    return is_read && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           header.e_machine == EM_AARCH64 && access(whole, X_OK) == 0;
}

static void redirect(pid_t pid, char **qemu)
{
    struct user_regs_struct registers = { 0 };
    ptrace(PTRACE_GETREGS, pid, NULL, &registers);
    char memory[PATH_MAX];
    snprintf(memory, sizeof memory, "/proc/%d/mem", pid);
    struct exec exec = { .memory = open(memory, O_RDWR), .sp = registers.rsp - RED_ZONE_BYTES };
    uint64_t path = registers.rdi, argv = registers.rsi;
    if (is_aarch64(pid, text_at(&exec, path))) {
        for (; *qemu; qemu++)
            add_text(&exec, *qemu);
        add_environment(&exec, registers.rdx);
        add_text(&exec, "-0");
        add(&exec, pointer_at(&exec, argv, 0));
        add(&exec, path);
        for (size_t i = 1; exec.words[exec.count - 1]; i++)
            add(&exec, pointer_at(&exec, argv, i));
        registers.rdi = exec.words[0];
        registers.rsi = push(&exec, exec.words, exec.count * sizeof *exec.words);
        registers.rdx = 0;
        ptrace(PTRACE_SETREGS, pid, NULL, &registers);
    }
    close(exec.memory);
}

static void become(char **command)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };
    raise(SIGSTOP); /* Until it is traced. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(*command, command);
    err(127, "cannot run %s", *command);
}

static int follow(pid_t first, char **qemu)
{
    int status = 0;
    for (pid_t pid;
         (pid = waitpid(-1, &status, __WALL)) > 0 && (pid != first || WIFSTOPPED(status));) {
        int event = status >> 16;
        if (event == PTRACE_EVENT_SECCOMP)
            redirect(pid, qemu);
        bool stays_stopped = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
        ptrace(stays_stopped ? PTRACE_LISTEN : PTRACE_CONT, pid, NULL,
               event ? 0L : WSTOPSIG(status));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
    int dashes = 1;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    if (dashes == 1 || dashes + 1 >= argc)
        errx(2, "usage: binfmt QEMU [OPTION...] -- COMMAND...");
    argv[dashes] = NULL;
    pid_t first = fork();
    if (first == 0)
        become(argv + dashes + 1);
    long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
    if (first < 0 || waitpid(first, NULL, WUNTRACED) < 0 ||
        ptrace(PTRACE_SEIZE, first, NULL, options) != 0)
        err(1, "cannot trace the command");
    kill(first, SIGCONT);
    return follow(first, argv + 1);
}
