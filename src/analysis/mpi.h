/* mpi: the time inside calls of MPI, which is known from stacks alone. */
#pragma once

#include "analysis/scope.h"

enum { MPI_OWN_THREAD = -2 };

/* For each node, the outermost call of MPI on its stack, MPI_OWN_THREAD or PROFILE_NONE. NULL if
 * the profile has no ranks or no such call. The caller frees the array. */
int32_t *mpi_find_calls(const struct profile *profile);
/* For each thread, its wall time in those, whether they spin or block. The caller frees it. */
double *mpi_time_of_threads(const struct scope *scope, const int32_t *calls);

/* The same selection, in which each of those calls gets the time of all that it runs. */
struct scope *mpi_fold(const struct scope *scope);

static inline bool mpi_is_inside(const int32_t *calls, int32_t node)
{
    return calls && calls[node] >= 0;
}

/* Neither in a call of MPI, nor on a thread that MPI has started for itself. */
static inline bool mpi_is_apart(const int32_t *calls, int32_t node)
{
    return !calls || calls[node] == PROFILE_NONE;
}
