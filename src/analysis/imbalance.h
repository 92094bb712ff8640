/* imbalance: how each function's time and calls differ between ranks. All that happens inside a
 * call of MPI counts as that call's own. */
#pragma once

#include "analysis/ranks.h"
#include "analysis/site.h"

struct imbalance_row {
    struct site site;
    struct extent self, total, calls;
    double excess; /* Of the largest self time over the mean: what an even spread could save. */
    double ratio;  /* Of those two. */
    bool is_noise; /* Sampling alone could make such an excess. */
    bool is_work;  /* A rank that is long in MPI has mostly been waiting for the others' work. */
};

/* Of imbalance_row, the largest sure excess of work first. Empty with fewer than two ranks. */
GArray *imbalance_rows(const struct scope *scope);
/* The same for the wall time of the calls of MPI, the longest first. One rank is enough. */
GArray *imbalance_mpi_rows(const struct scope *scope);
int imbalance_compare_sums(const void *first, const void *second); /* Of self time, falling. */

/* The self time of these rows' functions in each rank of the list, row by row. */
double *imbalance_matrix(const struct scope *scope, const struct rank_list *ranks,
                         const GArray *rows);
