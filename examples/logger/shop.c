/* Four threads take orders and log each. It is slow for two reasons, and the one that shows in a
 * CPU profile is the smaller: see docs/diagnosing.md. -DFIX_LOCK and -DFIX_STRLEN each cure one. */
#include "escape.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, ORDERS = 100, NOTE_BYTES = 8000 };

static int log_fd;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

/* The pause stands for a disk or file server that takes 2 ms, so that the example behaves alike on
 * a fast drive and in memory. */
__attribute__((noinline)) static void sync_log(void)
{
    fdatasync(log_fd);
    nanosleep(&(struct timespec){ .tv_nsec = 2000000 }, NULL);
}

__attribute__((noinline)) static void log_order(int order, size_t note_bytes)
{
    pthread_mutex_lock(&log_lock);
    dprintf(log_fd, "order %d, with a note of %zu bytes\n", order, note_bytes);
#ifdef FIX_LOCK
    pthread_mutex_unlock(&log_lock);
    sync_log();
#else
    sync_log();
    pthread_mutex_unlock(&log_lock);
#endif
}

static void *take_orders(void *note)
{
    char escaped[2 * NOTE_BYTES];
    for (int order = 0; order < ORDERS; order++)
        log_order(order, escape(escaped, note));
    return NULL;
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "shop.log";
    log_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666);
    if (log_fd < 0) {
        perror(path);
        return EXIT_FAILURE;
    }
    static char note[NOTE_BYTES];
    memset(note, '"', sizeof note - 1);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, take_orders, note);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
