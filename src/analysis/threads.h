/* threads: how each thread's and each process's time divides. These are the kernel's figures for
 * one run, never means. */
#pragma once

#include "analysis/scope.h"

struct thread_row {
    struct thread thread;
    struct process process;
    double self, share, samples; /* Its part of the scope's metric. */
};

struct process_row {
    struct process process;
    int32_t threads;
    double cpu_s;
};

/* Both are in the order that they started. */
GArray *thread_rows(const struct scope *chosen); /* Of thread_row. */
GArray *process_rows(const struct scope *scope); /* Of process_row: those with a thread in scope. */

/* The processes of one name. */
struct program_row {
    const char *name;
    double cpu_s; /* This one is a mean over runs. */
};

/* Of program_row, busiest first. Also gives the number of processes in a run, where an exec does
 * not make another. */
GArray *program_rows(const struct scope *scope, int32_t *processes);
