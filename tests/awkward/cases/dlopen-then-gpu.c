// What: Starts to use the GPU just after it has closed a library that it loads again and again. The
//       runtime has then changed its modules without telling the recorder. Later loads must still
//       be counted.
// Library: -DLIBRARY
// Exit: 0
// Calls: plugin_run=8
#include "case.h"

#ifdef LIBRARY
KEEP int plugin_run(void)
{
    return 7;
}
#else
/* Calls the first of the runtime's services, as the GPU tracer does when CUDA has loaded it. */
static void open_gpu_ring(void)
{
    void *(*const *services)(void) = dlsym(RTLD_DEFAULT, "tare_services");
    CHECK(!services || services[0]());
}

int main(void)
{
    for (int i = 0; i < 8; i++) {
        void *library = open_library("./libdlopen-then-gpu.so");
        CHECK(run_plugin(library) == 7);
        /* Lets the recorder see that the library is loaded. */
        if (i == 1 || i == 4)
            usleep(50000);
        CHECK(dlclose(library) == 0);
        if (i == 4)
            open_gpu_ring();
    }
    puts("8 loads");
}
#endif
