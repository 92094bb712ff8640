// What: Is built with ThreadSanitizer, which claims most of the address space and defers signals;
//       it must report no race.
// Build: -fsanitize=thread -fPIE -pie
// Exit: 0
// Calls: worker=3 tick=900
#include "case.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int total;

KEEP void *worker(void *unused)
{
    for (int i = 0; i < 300; i++) {
        tick();
        pthread_mutex_lock(&lock);
        total++;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void)
{
    run_threads(3, worker);
    printf("total %d\n", total);
}
