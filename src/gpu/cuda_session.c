/* Starts CUPTI when the driver loads the collector, and keeps its records coming. */
#include "gpu/cuda_parts.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define WITHOUT_GPU_WORK "so its GPU work is missing"

enum { VERSIONS_PER_MAJOR = 10000, FLUSH_PERIOD_US = 250000 };

struct cupti cupti;

/* The buffers' callbacks never take it, since a flush calls them. */
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool has_ended;
static pid_t owner;

/* Records carry no version, and their layout changes with the major one. */
static bool load_cupti(void)
{
    void *library = dlopen("libcupti.so.13", RTLD_NOW);
    library = library ? library : dlopen(CUPTI_PATH, RTLD_NOW);
    bool is_whole = library;
#define LOOK_UP(name) is_whole = is_whole && (cupti.name = dlsym(library, "cupti" #name));
    CUPTI_FUNCTIONS(LOOK_UP)
    if (!is_whole) {
        gpu_writer_note("could not load CUPTI (%s), " WITHOUT_GPU_WORK
                        ". Put the folder of libcupti.so.13 in LD_LIBRARY_PATH",
                        dlerror());
        return false;
    }
    uint32_t version = 0;
    cupti.GetVersion(&version);
    if (version / VERSIONS_PER_MAJOR != CUPTI_API_VERSION / VERSIONS_PER_MAJOR) {
        gpu_writer_note("has CUPTI version %u, and tare reads that of CUDA %d, " WITHOUT_GPU_WORK,
                        version, CUPTI_API_VERSION / VERSIONS_PER_MAJOR);
        return false;
    }
    return true;
}

static bool succeeds(CUptiResult result)
{
    const char *text = "an unknown error";
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        gpu_writer_note("has another profiler or debugger on CUPTI, " WITHOUT_GPU_WORK);
    } else if (result != CUPTI_SUCCESS) {
        cupti.GetResultString(result, &text);
        gpu_writer_note("could not start CUPTI (%s), " WITHOUT_GPU_WORK
                        ". It needs a driver for CUDA 13",
                        text);
    }
    return result == CUPTI_SUCCESS;
}

void cuda_session_flush(void)
{
    /* CUDA's runtime releases its contexts in an exit handler, which may come after ours. */
    if (!has_ended && getpid() == owner)
        cupti.ActivityFlushAll(0);
}

/* CUPTI's own period hands over only full buffers, so a killed process would lose too much. */
static void *flush_often(void *unused)
{
    pthread_setname_np(pthread_self(), "tare-cupti");
    while (!has_ended) {
        usleep(FLUSH_PERIOD_US);
        pthread_mutex_lock(&flushing);
        cuda_session_flush();
        pthread_mutex_unlock(&flushing);
    }
    return unused;
}

static void flush_at_exit(void)
{
    if (getpid() != owner) /* A forked child lacks CUPTI's threads. */
        return;
    pthread_mutex_lock(&flushing);
    has_ended = true;
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_unlock(&flushing);
    gpu_writer_set_buffering(false);
}

static void start_flushing(void)
{
    owner = getpid();
    atexit(flush_at_exit);
    gpu_writer_set_buffering(true);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, flush_often, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool enable_records(void)
{
    /* CUPTI_ACTIVITY_KIND_KERNEL would make kernels take turns. */
    static const CUpti_ActivityKind kinds[] = { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                CUPTI_ACTIVITY_KIND_MEMCPY,
                                                CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                CUPTI_ACTIVITY_KIND_MEMSET };
    bool is_on = succeeds(cupti.ActivityRegisterCallbacks(cuda_records_lend, cuda_records_read));
    for (size_t i = 0; is_on && i < sizeof kinds / sizeof *kinds; i++)
        is_on = succeeds(cupti.ActivityEnable(kinds[i]));
    if (is_on)
        cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE); /* Only for its name. */
    return is_on;
}

EXPORTED int InitializeInjection(void);

/* The driver calls this inside cuInit, so it may not call CUDA. */
int InitializeInjection(void)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    CUpti_SubscriberHandle subscriber = NULL;
    /* The clock must be given before anything else is done. */
    if (atomic_flag_test_and_set(&has_begun) || !load_cupti() ||
        !succeeds(cupti.ActivityRegisterTimestampCallback(gpu_writer_now_ns)) ||
        !succeeds(cupti.Subscribe(&subscriber, cuda_calls_on_call, NULL)))
        return 1;
    if (enable_records()) {
        cuda_calls_follow(subscriber);
        start_flushing();
    } else {
        cupti.Unsubscribe(subscriber);
    }
    return 1;
}
