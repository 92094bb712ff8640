// Uses every form of OpenMP that tare hooks, and prints results that do not depend on timing.
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>

static long fibonacci(int n)
{
    if (n < 2)
        return n;
    long a = 0, b = 0;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 4)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void tasks()
{
    long result = 0, sum = 0, reduced = 0;
#pragma omp parallel
#pragma omp single
    {
        result = fibonacci(14);
#pragma omp taskloop reduction(+ : sum) grainsize(7)
        for (long i = 0; i < 100; i += 3)
            sum += i;
#pragma omp task depend(out : result)
        result *= 2;
#pragma omp task depend(inout : result) priority(1)
        result += 1;
    }
#pragma omp parallel reduction(task, + : reduced)
    {
#pragma omp task in_reduction(+ : reduced)
        reduced += 5;
    }
    printf("tasks %ld %ld %ld\n", result, sum, reduced);
}

static void many_arguments(int seed)
{
    int a = seed, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12;
    double x = 0.5, y = 0.25, sum = 0;
#pragma omp parallel firstprivate(x, a) reduction(+ : sum)
    sum += a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + j * k * l + x * y;
    printf("arguments %g\n", sum);
}

static int cells[100];

static void loops()
{
#pragma omp parallel for schedule(dynamic, 3)
    for (int i = 1; i < 100; i += 2)
        cells[i] += i;
#pragma omp parallel for schedule(guided)
    for (int i = 0; i < 100; i++)
        cells[i] += 1;
#pragma omp parallel for schedule(runtime)
    for (int i = 99; i > 10; i -= 5)
        cells[i] *= 2;
#pragma omp parallel sections
    {
        cells[0] += 7;
#pragma omp section
        cells[2] += 9;
    }
    unsigned long hash = 0;
#pragma omp parallel for ordered schedule(dynamic)
    for (int i = 0; i < 100; i++) {
#pragma omp ordered
        hash = hash * 31 + cells[i];
    }
    printf("loops %lu\n", hash);
}

static int nest(int depth)
{
    int leaves = 0;
#pragma omp parallel num_threads(2) if (depth != 2) reduction(+ : leaves)
    {
#pragma omp barrier
        leaves += depth ? nest(depth - 1) : omp_get_level();
    }
    return leaves;
}

static void locks()
{
    int counts[4] = {};
    omp_lock_t lock;
    omp_nest_lock_t nest_lock;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
#pragma omp parallel for
    for (int i = 0; i < 300; i++) {
#pragma omp critical
        counts[0]++;
#pragma omp critical(named)
        counts[1]++;
        omp_set_lock(&lock);
        counts[2]++;
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest_lock);
        omp_set_nest_lock(&nest_lock);
        counts[3]++;
        omp_unset_nest_lock(&nest_lock);
        omp_unset_nest_lock(&nest_lock);
    }
    printf("locks %d %d %d %d\n", counts[0], counts[1], counts[2], counts[3]);
}

static void early_ends()
{
    int caught = 0, passed = 0;
#pragma omp parallel reduction(+ : caught)
    try {
        throw std::runtime_error("inside a region");
    } catch (const std::exception &) {
        caught++;
    }
#pragma omp parallel shared(passed)
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
#pragma omp atomic
        passed++;
    }
    printf("caught %d, passed %d\n", caught, passed);
}

static void teams()
{
    int threads = 0;
#pragma omp teams num_teams(1) thread_limit(2) reduction(+ : threads)
#pragma omp parallel reduction(+ : threads)
    threads++;
    printf("teams %d\n", threads > 0);
}

static void fork_in_region()
{
    int status = 0;
    fflush(stdout);
    pid_t child = 0;
#ifndef __clang__ // libomp aborts in a child that leaves the region.
#pragma omp parallel num_threads(1)
#endif
    child = fork();
    if (child == 0)
        _exit(3);
    waitpid(child, &status, 0);
    printf("child %d\n", status);
}

int main(int argc, char **)
{
    omp_set_num_threads(3);
    omp_set_max_active_levels(3);
    tasks();
    many_arguments(argc);
    loops();
    printf("nest %d\n", nest(3));
    locks();
    early_ends();
    teams();
    fork_in_region();
}
