/* imbalance: shows how each function's time and calls differ between the ranks of a job.
 * Everything that runs inside an MPI call counts as that call's self time. */
#pragma once

#include "analysis/location.h"
#include "analysis/ranks/ranks.h"

struct imbalance_row {
    struct location location;
    struct extent self, total, calls;
    double excess; /* self.max - self.mean: what an even distribution of the work could save. */
    double ratio;  /* self.max / self.mean. */
    bool is_noise; /* Sampling error could explain the excess. */
    /* False for MPI calls and the OpenMP library, which mostly wait for others' work, and for
     * markers. */
    bool is_work;
};

/* Returns an array of struct imbalance_row, which is empty unless two ranks or more have the
 * scope's metric. Significant rows come first, the program's own work before MPI calls, and then
 * the largest excess. */
GArray *imbalance_rows(const struct scope *scope);
/* Returns such rows for the threads that peers.h lists. Their extents name tids instead of ranks.
 */
GArray *imbalance_thread_rows(const struct scope *scope);
/* Returns such rows for the wall time of MPI calls only, the longest first. One rank is enough. */
GArray *imbalance_mpi_rows(const struct scope *scope);
/* Orders rows by descending self.sum. */
int imbalance_compare_sums(const void *first, const void *second);

/* Returns a matrix of self times, with a row for each of `rows` and a column for each rank of
 * rank_list_of_metric(). The caller frees it. */
double *imbalance_matrix(const struct scope *scope, const GArray *rows);
