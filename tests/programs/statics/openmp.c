/* Four OpenMP threads write each variable. Those whose names begin with "racy" can be written by
 * two threads at once, and the others cannot. */
#include <omp.h>
#include <pthread.h>

#define APART __attribute__((noinline))

long in_single, in_last_single, in_two_singles, in_copying_single, in_lone_nowait, in_callee;
long in_orphan, in_master, in_two_masters, in_masked, after_loop, by_number, master_then_barrier;
long in_critical, in_named_critical, in_ordered, in_atomic, in_atomic_write, in_reduction;
long in_loop_reduction;
double in_atomic_double;
long double in_atomic_wide;
long racy_after_single, racy_after_master, racy_nowait_loop, racy_two_singles, racy_master_single;
long racy_two_filters, racy_others, racy_orphan_nowait, racy_shared_callee, racy_teams,
    racy_no_team;
long racy_after_atomic, racy_after_reduction;
volatile int rounds = 3;

APART void callee(void)
{
    in_callee++;
}

APART void called_by_all_too(void)
{
    racy_shared_callee++;
}

APART void orphan(void)
{
#pragma omp single
    in_orphan++;
}

APART void orphan_nowait(void)
{
#pragma omp single nowait
    racy_orphan_nowait++;
}

APART void singles(void)
{
#pragma omp parallel num_threads(4)
    {
        for (int i = 0; i < rounds; i++) {
#pragma omp single
            in_single++;
            racy_after_single++;
#pragma omp single
            {
                in_two_singles++;
                callee();
                called_by_all_too();
            }
#pragma omp single
            in_two_singles += 2;
            orphan();
            called_by_all_too();
        }
        long copied;
#pragma omp single copyprivate(copied)
        copied = in_copying_single++;
#pragma omp single nowait
        in_lone_nowait += copied;
#pragma omp single
        in_last_single++;
    }
}

APART void overlapping_singles(void)
{
#pragma omp parallel num_threads(4)
    {
        for (int i = 0; i < rounds; i++) {
#pragma omp single nowait
            racy_nowait_loop++;
        }
#pragma omp single nowait
        racy_two_singles++;
#pragma omp single
        racy_two_singles += 2;
#pragma omp master
        racy_master_single++;
#pragma omp single
        racy_master_single += 2;
        orphan_nowait();
        orphan_nowait();
    }
}

APART void masters(void)
{
#pragma omp parallel num_threads(4)
    {
        int number = omp_get_thread_num();
        for (int i = 0; i < rounds; i++) {
#pragma omp master
            {
                in_master++;
                in_two_masters++;
            }
            racy_after_master++;
        }
#pragma omp master
        {
            in_two_masters += 2;
            master_then_barrier++;
        }
#pragma omp barrier
#pragma omp single
        master_then_barrier += 2;
#pragma omp masked filter(2)
        {
            in_masked++;
            racy_two_filters++;
        }
#pragma omp masked filter(1)
        racy_two_filters += 2;
#pragma omp for
        for (int i = 0; i < 100; i++)
            (void)rounds;
#pragma omp master
        after_loop++;
        if (number == 0)
            by_number++;
        else
            racy_others = rounds;
    }
}

APART void exclusions(void)
{
#pragma omp parallel for ordered num_threads(4) reduction(+ : in_reduction)
    for (int i = 0; i < 8; i++) {
#pragma omp critical
        in_critical++;
#pragma omp critical(named) hint(omp_sync_hint_contended)
        in_named_critical++;
#pragma omp ordered
        in_ordered++;
#pragma omp atomic
        in_atomic++;
#pragma omp atomic
        in_atomic_double += i;
#pragma omp atomic
        in_atomic_wide += i;
#pragma omp atomic write
        in_atomic_write = i;
        racy_after_atomic = i;
        in_reduction += i;
    }
#pragma omp parallel num_threads(4)
    {
#pragma omp for reduction(+ : in_loop_reduction)
        for (int i = 0; i < 8; i++)
            in_loop_reduction += i;
        racy_after_reduction++;
    }
}

APART void single_without_team(void)
{
#pragma omp single
    racy_no_team++;
}

/* Each POSIX thread has a team of its own, and so runs the blocks once for itself. */
static void *start_team(void *argument)
{
    single_without_team();
#pragma omp parallel num_threads(2)
#pragma omp single
    racy_teams++;
    return argument;
}

int main(void)
{
    singles();
    overlapping_singles();
    masters();
    exclusions();
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, start_team, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
