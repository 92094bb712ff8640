// What: Runs OpenMP loops and tasks on a pool of threads that is still alive at exit; the calls of
//       every thread must count.
// Build: -fopenmp
// Exit: 0
// Calls: item=20000 task=200
#include "case.h"

KEEP long item(long value)
{
    burn(5000);
    return value;
}

KEEP long task(long value)
{
    burn(100000);
    return value;
}

int main(void)
{
    _Atomic long tasks = 0;
    long sum = 0;
#pragma omp parallel for num_threads(4) reduction(+ : sum)
    for (long i = 0; i < 20000; i++)
        sum += item(i);
#pragma omp parallel num_threads(4)
#pragma omp single
    for (long i = 0; i < 200; i++) {
#pragma omp task
        tasks += task(i);
    }
    CHECK(sum == 199990000 && tasks == 19900);
    printf("sums %ld %ld\n", sum, tasks);
}
