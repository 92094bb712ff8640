/* wait_type: what kind of wait a thread is in. */
#pragma once

#include "profile/profile.h"
#include "record/target/procfs.h"

/* A number for the wait, given the stack of unwind_frames if that is known. */
int32_t waits_classify(const struct stop *stop, pid_t pid, const GArray *frames);
int32_t waits_unknown(void);
int32_t waits_for_gpu(void);
int32_t waits_for_core(void); /* Of a lock's holder that has been woken. */
struct wait waits_describe(int32_t wait);
int32_t waits_count(void);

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

enum wait_argument waits_argument(int32_t wait);
/* Where the lock that is waited for keeps its owner's id, or 0. */
uint64_t waits_owner_addr(const struct task *task, const struct stop *stop, int32_t wait);
