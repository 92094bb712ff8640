/* mpi: the time inside calls of MPI, which is known from stacks alone. */
#pragma once

#include "analysis/scope.h"

/* For each node, the outermost call of MPI on its stack, or PROFILE_NONE. NULL if the profile has
 * no ranks or no such call. The caller frees the array. */
int32_t *mpi_find_calls(const struct profile *profile);
/* For each thread, its wall time in those, whether they spin or block. The caller frees it. */
double *mpi_time_of_threads(const struct scope *scope, const int32_t *calls);

/* The same selection, in which each of those calls gets the time of all that it runs. */
struct scope *mpi_fold(const struct scope *scope);

static inline bool mpi_is_inside(const int32_t *calls, int32_t node)
{
    return calls && calls[node] != PROFILE_NONE;
}
