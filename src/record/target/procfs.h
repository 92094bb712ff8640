/* procfs: what /proc says of processes and threads. Any of them may vanish at any moment. */
#pragma once

#include "record/target/schedstat.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Where a thread that is not running stands. */
struct syscall_state {
    int64_t call; /* The system call's number, or one of the below. */
    uint64_t arguments[6];
    uint64_t sp, pc; /* 0 if tare may not know. */
};

enum { SYSCALL_PAGE_FAULT = -1, SYSCALL_SUSPENDED = -2, SYSCALL_UNKNOWN = -3 };

enum task_state { TASK_RUNNING, TASK_BLOCKED, TASK_GONE };

/* One thread's files, kept open while descriptors are plentiful. */
struct task {
    pid_t pid, tid;
    int schedstat_fd, syscall_fd;
};

struct task task_of(pid_t pid, pid_t tid);
void task_close(struct task *task);
bool task_read_schedstat(struct task *task, struct schedstat *schedstat);
enum task_state task_read_syscall(struct task *task, struct syscall_state *syscall);
bool task_is_gone(const struct task *task);                      /* A zombie is gone. */
const char *task_name(const struct task *task);                  /* Interned, or NULL. */
GArray *task_children(const struct task *task);                  /* Of pid_t. */
char *task_read_file(const struct task *task, const char *file); /* Of its folder; or NULL. */
/* Returns how many of the bytes could be read. */
size_t task_read_memory(const struct task *task, uint64_t addr, void *bytes, size_t size_bytes);

void procfs_allow_many_descriptors(void);
bool procfs_check_schedstat(GError **err);
GArray *procfs_threads(pid_t pid); /* Of pid_t. */
int procfs_thread_count(pid_t pid);
/* The thread that calls itself own_tid, in a process that has a pid namespace of its own; or 0. */
pid_t procfs_find_thread(pid_t pid, pid_t own_tid);
pid_t procfs_parent(pid_t pid);
char procfs_state(pid_t pid);                       /* As ps shows it, or 0. */
uint64_t procfs_executable_id(pid_t pid);           /* Differs for another file; 0 if unknown. */
char *procfs_command(pid_t pid);                    /* Quoted for a shell, or NULL. */
char **procfs_strings(pid_t pid, const char *file); /* Of "cmdline" or "environ"; never NULL. */
/* Joins the arguments as for a shell, with their secrets masked. Every stored command comes from
 * here. */
char *procfs_quote_command(char *const *argv);
