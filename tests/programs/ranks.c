/* Rank R calls step() 1000 * (R + 1) times. The last rank then computes for 400 ms of CPU time,
 * while the others wait for it in MPI_Barrier. With an argument, rank 1 aborts instead. */
#include "clocks.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static volatile int steps;

KEEP void step(void)
{
    steps++;
}

KEEP void straggle(void)
{
    SPIN(0.4);
}

int main(int argc, char **argv)
{
    int rank = 0, count = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    for (int i = 0; i < 1000 * (rank + 1); i++)
        step();
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == 1)
        abort();
    if (rank == count - 1)
        straggle();
    double before_s = MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("barrier %f\n", MPI_Wtime() - before_s);
    return MPI_Finalize();
}
