/* The entry point that the CUDA driver calls when it has loaded the tracer. It starts CUPTI. */
#include "gpu/cuda_calls.h"
#include "gpu/cuda_flush.h"
#include "gpu/cuda_records.h"

static bool enable_records(void)
{
    /* CUPTI_ACTIVITY_KIND_KERNEL is avoided because it would serialise the kernels. */
    static const CUpti_ActivityKind kinds[] = { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                CUPTI_ACTIVITY_KIND_MEMCPY,
                                                CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                CUPTI_ACTIVITY_KIND_MEMSET };
    bool is_on =
        cupti_api_succeeds(cupti.ActivityRegisterCallbacks(cuda_records_lend, cuda_records_read));
    for (size_t i = 0; is_on && i < sizeof kinds / sizeof *kinds; i++)
        is_on = cupti_api_succeeds(cupti.ActivityEnable(kinds[i]));
    if (is_on)
        cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_DEVICE); /* This gives the devices' names. */
    return is_on;
}

EXPORTED int InitializeInjection(void);

/* The driver calls this inside cuInit, so it may not call CUDA. */
int InitializeInjection(void)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    CUpti_SubscriberHandle subscriber = NULL;
    /* CUPTI requires the clock to be registered before anything else. */
    if (atomic_flag_test_and_set(&has_begun) || !cupti_api_load() ||
        !cupti_api_succeeds(cupti.ActivityRegisterTimestampCallback(gpu_writer_now_ns)) ||
        !cupti_api_succeeds(cupti.Subscribe(&subscriber, cuda_calls_on_call, NULL)))
        return 1;
    if (enable_records()) {
        cuda_calls_follow(subscriber);
        cuda_flush_start();
    } else {
        cupti.Unsubscribe(subscriber);
    }
    return 1;
}
