/* launcher: what mpirun, srun or torchrun has told a process, through its environment. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct membership {
    const char *job; /* As in struct run, and interned. NULL unless the process is a rank. */
    int32_t rank, rank_count;
};

struct membership launcher_membership(pid_t pid);
