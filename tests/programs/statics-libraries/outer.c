#include "libraries.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long racy_outer, under_program_lock;
static long racy_returned;
long racy_exported;

void outer_add(void)
{
    char words[] = "a b";
    racy_outer += strtok(words, " ") != NULL;
    inner_add();
}

void outer_add_unlocked(void)
{
    under_program_lock++;
    inner_add_unlocked();
}

void outer_increment(long *number)
{
    ++*number;
}

long *outer_slot(void)
{
    return &racy_returned;
}

void outer_enter(void)
{
    pthread_mutex_lock(&mutex);
}

void outer_leave(void)
{
    pthread_mutex_unlock(&mutex);
}
