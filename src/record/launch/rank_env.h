/* rank_env: what mpirun, srun or torchrun has told a process, through its environment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct rank_env {
    const char *job; /* As in struct run, and interned. NULL unless the process is a rank. */
    int32_t rank, rank_count;
};

struct rank_env rank_env_read(pid_t pid);
/* MPICH's launcher kills the whole job, tare too, the moment that this descriptor of ours closes
 * without a goodbye. While tare holds it, the profile of a rank that has crashed can be saved. */
bool rank_env_launcher_watches(int fd);
