/* Heat spreads through a plate, in strips of rows, one for each rank. Only cells that have melted
 * need the costly step, and those lie near the top, so the first ranks get most of the work.
 *
 *     mpicc -O2 -g heat.c -o heat -lm && mpirun -n 4 tare run -o job ./heat
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 1024, STEPS = 200 };
static const double MELTING_POINT = 600;

typedef double row[SIDE];

struct strip {
    int rank, ranks, rows;
    row *now, *next; /* With one more row on either side, which is the neighbour's. */
};

static void warm_up(struct strip *strip)
{
    for (int y = 0; y < strip->rows + 2; y++) {
        double depth = (double)(strip->rank * strip->rows + y) / SIDE;
        for (int x = 0; x < SIDE; x++)
            strip->now[y][x] = strip->next[y][x] = 1000 * (1 - depth);
    }
}

__attribute__((noinline)) static void exchange_edges(struct strip *strip)
{
    int above = strip->rank > 0 ? strip->rank - 1 : MPI_PROC_NULL;
    int below = strip->rank + 1 < strip->ranks ? strip->rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(strip->now[1], SIDE, MPI_DOUBLE, above, 0, strip->now[strip->rows + 1], SIDE,
                 MPI_DOUBLE, below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(strip->now[strip->rows], SIDE, MPI_DOUBLE, below, 0, strip->now[0], SIDE,
                 MPI_DOUBLE, above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the largest change. */
__attribute__((noinline)) static double conduct(struct strip *strip)
{
    row *now = strip->now;
    double change = 0;
    for (int y = 1; y <= strip->rows; y++) {
        for (int x = 1; x < SIDE - 1; x++) {
            double mean = (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1]) / 4;
            change = mean - now[y][x] > change ? mean - now[y][x] : change;
            strip->next[y][x] = mean;
        }
    }
    strip->now = strip->next;
    strip->next = now;
    return change;
}

__attribute__((noinline)) static double radiate(double heat)
{
    for (int i = 0; i < 4; i++)
        heat -= 1e-4 * sqrt(heat - MELTING_POINT + 1) / heat;
    return heat;
}

__attribute__((noinline)) static void melt(struct strip *strip)
{
    for (int y = 1; y <= strip->rows; y++)
        for (int x = 0; x < SIDE; x++)
            if (strip->now[y][x] > MELTING_POINT)
                strip->now[y][x] = radiate(strip->now[y][x]);
}

int main(int argc, char **argv)
{
    struct strip strip;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &strip.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &strip.ranks);
    strip.rows = SIDE / strip.ranks;
    strip.now = calloc(strip.rows + 2, sizeof(row));
    strip.next = calloc(strip.rows + 2, sizeof(row));
    warm_up(&strip);
    double change = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange_edges(&strip);
        double own = conduct(&strip);
        melt(&strip);
        MPI_Allreduce(&own, &change, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    if (strip.rank == 0)
        printf("The last step changed a cell by %.3g degrees at most.\n", change);
    free(strip.now);
    free(strip.next);
    return MPI_Finalize();
}
