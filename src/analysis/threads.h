/* threads: lists the time of each thread, process and program. The figures of threads and processes
 * are the kernel's for one run, never means. */
#pragma once

#include "analysis/scope.h"

struct thread_row {
    struct thread thread;
    struct process process;
    double self, share, samples; /* Its part of the scope's metric, or NAN if unknown. */
};

struct process_row {
    struct process process;
    int32_t threads;
    double cpu_s;
    double self, share; /* Its threads' part of the scope's metric. */
};

/* These two return their rows in the order in which the threads or processes started. */
GArray *thread_rows(const struct scope *chosen); /* Returns an array of struct thread_row. */
/* Returns an array of struct process_row, for the processes with a thread in the scope. */
GArray *process_rows(const struct scope *scope);

/* The processes of one name. */
struct program_row {
    const char *name;
    double cpu_s; /* The mean over runs. */
};

/* Returns an array of struct program_row, busiest first. Sets `processes` to the mean number of
 * processes in a run, where an exec does not count as a new one. */
GArray *program_rows(const struct scope *scope, int32_t *processes);
