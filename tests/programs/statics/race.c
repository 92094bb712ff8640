/* Four threads, and then two processes, that write state with and without protection. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

char folder[64];
long racy, locked, atomic_sum, by_main, by_nobody, by_first, by_second, by_pair, by_processes;
_Thread_local long own;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

APART void set_folder(const char *path)
{
    strncpy(folder, path, sizeof folder - 1);
}

APART void set_first(void)
{
    by_first++;
    by_pair++;
}

APART void set_second(void)
{
    by_second++;
    by_pair++;
}

APART void set_nobody(void)
{
    by_nobody++;
}

APART void set_in_process(void)
{
    by_processes++;
}

/* These are inlined into one function, which therefore both takes a lock and races. */
static inline void add_locked(void)
{
    pthread_mutex_lock(&mutex);
    locked++;
    pthread_mutex_unlock(&mutex);
}

static inline void add_racy(void)
{
    racy++;
}

static void *work(void *argument)
{
    char words[] = "a b";
    long number = (long)argument;
    set_folder(strtok(words, " ") ? "/a" : "/b");
    add_locked();
    add_racy();
    __atomic_fetch_add(&atomic_sum, 1, __ATOMIC_RELAXED);
    own++;
    if (number == 0)
        set_first();
    if (number == 1)
        set_second();
    if (number == 9)
        set_nobody();
    return NULL;
}

int main(void)
{
    pthread_t threads[4];
    by_main = locked = getpid();
    for (long i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    pid_t child = fork();
    set_in_process();
    return child > 0 && waitpid(child, NULL, 0) != child;
}
