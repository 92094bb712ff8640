/* Loads two copies of libgomp, and prints the size of a team in each. A region that went to the
 * wrong copy would find a team of one. */
#include <dlfcn.h>
#include <stdio.h>

struct library {
    void (*parallel)(void (*body)(void *), void *data, unsigned threads, unsigned flags);
    int (*get_team_size)(void);
    _Atomic int team_size;
};

static void body(void *data)
{
    struct library *library = data;
    library->team_size = library->get_team_size();
}

int main(int argc, char **argv)
{
    static struct library libraries[2];
    for (int i = 0; i < 2 && i + 1 < argc; i++) {
        void *handle = dlopen(argv[i + 1], RTLD_NOW | RTLD_DEEPBIND);
        *(void **)&libraries[i].parallel = dlsym(handle, "GOMP_parallel");
        *(void **)&libraries[i].get_team_size = dlsym(handle, "omp_get_num_threads");
    }
    for (int round = 0; argc == 3 && round < 2; round++) {
        for (int i = 0; i < 2; i++)
            libraries[i].parallel(body, &libraries[i], 2, 0);
        printf("%d %d\n", libraries[0].team_size, libraries[1].team_size);
    }
}
