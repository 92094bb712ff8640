/* process: follows this process through fork, exec and exit. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

pid_t process_on_fork(void);
int process_on_clone(int (*routine)(void *), void *stack, int flags, void *argument,
                     pid_t *parent_tid, void *tls, pid_t *child_tid);
/* Makes a system call that starts a process as fork does. Returns the kernel's result. */
long process_fork_by(long number, long a, long b, long c, long d, long e);
/* Returns whether such a clone can be followed as a fork, and otherwise reports what is lost.
 * leaves_our_frames says that the child starts on a stack of its own, in the program's code. */
bool process_expect_clone(unsigned long flags, bool leaves_our_frames);

int process_on_execve(const char *path, char *const *argv, char *const *env);
int process_on_execveat(int dir_fd, const char *path, char *const *argv, char *const *env,
                        int flags);
int process_on_fexecve(int fd, char *const *argv, char *const *env);
void process_on_exit(int status);
