/* Each variable is written by one function, which has callers with and without a lock. Only those
 * whose names begin with "racy" are reached with no lock by two threads. */
#include <pthread.h>

#define APART __attribute__((noinline))
#define WRITER(name)                                                                               \
    long name;                                                                                     \
    APART void write_##name(void)                                                                  \
    {                                                                                              \
        (name)++;                                                                                  \
    }

WRITER(caller_never_ran)
WRITER(outer_caller_never_ran)
WRITER(main_needs_no_lock)
WRITER(racy_in_two_of_three)
WRITER(racy_by_pointer)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*volatile pointer)(void) = write_racy_by_pointer;

APART void middle(void)
{
    write_outer_caller_never_ran();
}

APART void unused(void)
{
    write_caller_never_ran();
    middle();
}

APART void careless(void)
{
    write_racy_in_two_of_three();
}

static void *work(void *is_careless)
{
    pthread_mutex_lock(&mutex);
    write_caller_never_ran();
    middle();
    write_main_needs_no_lock();
    write_racy_in_two_of_three();
    write_racy_by_pointer();
    pthread_mutex_unlock(&mutex);
    pointer();
    if (is_careless)
        careless();
    return NULL;
}

int main(void)
{
    pthread_t threads[3];
    write_main_needs_no_lock();
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
