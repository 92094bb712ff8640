/* wait_type: what kind of wait a thread is in. */
#pragma once

#include "profile/profile.h"
#include "record/target/procfs.h"

/* A number for the wait, given the stack of unwind_frames if that is known. */
int32_t wait_type_classify(const struct syscall_state *syscall, pid_t pid, const GArray *frames);
int32_t wait_type_unknown(void);
int32_t wait_type_for_gpu(void);
int32_t wait_type_for_core(void); /* Of a lock's holder that has been woken. */
struct wait wait_type_describe(int32_t wait);
int32_t wait_type_count(void);

/* Which of the system call's arguments says what is waited for. */
enum wait_argument {
    ARGUMENT_NONE,
    ARGUMENT_VARIABLE,
    ARGUMENT_THREAD,
    ARGUMENT_DESCRIPTOR,
    ARGUMENT_POLLED,
    ARGUMENT_PATH,
    ARGUMENT_PATH_AT,
    ARGUMENT_CHILD,
    ARGUMENT_CHILD_ID,
};

enum wait_argument wait_type_argument(int32_t wait);
/* Where the lock that is waited for keeps its owner's id, or 0. */
uint64_t wait_type_owner_addr(const struct task *task, const struct syscall_state *syscall,
                              int32_t wait);
