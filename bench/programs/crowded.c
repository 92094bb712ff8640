/* Makes a timeline of EVENTS zones, three deep, on four threads. Usage: crowded EVENTS */
#include "../../include/tare.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, ZONES_IN_A_REQUEST = 5 };

static long requests;

static void spin(unsigned *seed)
{
    for (int left = 500 + rand_r(seed) % 3000; left > 0; left--)
        __asm__ volatile("");
}

static void *serve(void *seed)
{
    for (long i = 0; i < requests; i++) {
        TARE_ZONE("request");
        for (int part = 0; part < 2; part++) {
            TARE_ZONE(part ? "reply" : "parse");
            spin(seed);
            TARE_ZONE("copy");
            spin(seed);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    unsigned seeds[THREADS] = { 1, 2, 3, 4 };
    requests = argc > 1 ? strtol(argv[1], NULL, 10) / THREADS / ZONES_IN_A_REQUEST : 0;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, serve, &seeds[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
