/* Two threads use libouter, which needs libinner, and a plugin that only dlopen finds. Variables
 * whose names begin with "racy" are written with no lock. */
#include "libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*add_in_plugin)(void);
long racy_passed, under_library_lock;

static void *work(void *argument)
{
    char words[] = "a b";
    outer_add();
    outer_increment(&racy_passed);
    (*outer_slot())++;
    racy_exported++;
    add_in_plugin();

    pthread_mutex_lock(&mutex);
    outer_add_unlocked();
    pthread_mutex_unlock(&mutex);

    outer_enter();
    under_library_lock++;
    outer_leave();
    return strtok(words, " ") ? argument : NULL;
}

int main(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    if (!plugin)
        return 1;
    add_in_plugin = (void (*)(void))dlsym(plugin, "plugin_add");
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
