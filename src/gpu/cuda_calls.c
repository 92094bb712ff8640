/* Times the program's CUDA calls from CUPTI's callbacks, and remembers the stack and time of each
 * launch under its correlation id. The device's record of that work arrives later with the same
 * id. */
#include "gpu/cuda_calls.h"

#include "gpu/cuda_flush.h"
#include "gpu/stack_ids.h"

#include <fnmatch.h>

enum { MAX_CALLBACK_ID = 2048, REMEMBERED_CALLS = 1 << 18 };

enum effect { NO_EFFECT, STARTS_WORK, BEGINS_CAPTURE, ENDS_CAPTURE, DESTROYS_RECORDS };

/* Says which API functions are followed. The first rule that matches applies. The globs end in *
 * because names have suffixes such as _v7000 and _ptsz. */
static const struct rule {
    const char *glob;
    enum gpu_message_kind kind;
    enum effect effect;
} rules[] = {
    { "*LaunchKernel*", GPU_LAUNCH, STARTS_WORK },
    { "cu*LaunchCooperativeKernel*", GPU_LAUNCH, STARTS_WORK },
    { "cu*GraphLaunch*", GPU_LAUNCH, STARTS_WORK },
    { "cu*StreamBeginCapture*", GPU_LAUNCH, BEGINS_CAPTURE },
    { "cu*StreamEndCapture*", GPU_LAUNCH, ENDS_CAPTURE },
    { "cu*Mem*Prefetch*", GPU_LAUNCH, NO_EFFECT },
    { "cuMemcpy*Async*", GPU_LAUNCH, STARTS_WORK },
    { "cudaMemcpy*Async*", GPU_LAUNCH, STARTS_WORK },
    { "cuMemset*", GPU_LAUNCH, STARTS_WORK },
    { "cudaMemset*", GPU_LAUNCH, STARTS_WORK },
    { "cuMemcpy*", GPU_WAIT, STARTS_WORK },
    { "cudaMemcpy*", GPU_WAIT, STARTS_WORK },
    { "cu*Synchronize*", GPU_WAIT, NO_EFFECT },
    { "cudaMalloc*", GPU_ALLOCATION, NO_EFFECT },
    { "cudaFree*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemAlloc*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemFree*", GPU_ALLOCATION, NO_EFFECT },
    { "cu*HostAlloc*", GPU_ALLOCATION, NO_EFFECT },
    { "cu*HostRegister*", GPU_ALLOCATION, NO_EFFECT },
    { "cu*HostUnregister*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemCreate*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemRelease*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemMap*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemUnmap*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemSetAccess*", GPU_ALLOCATION, NO_EFFECT },
    { "cuMemAddress*", GPU_ALLOCATION, NO_EFFECT },
    { "cu*Array*Create*", GPU_ALLOCATION, NO_EFFECT },
    { "cu*ArrayDestroy*", GPU_ALLOCATION, NO_EFFECT },
    { "cuInit", GPU_START_UP, NO_EFFECT },
    { "cuDevicePrimaryCtxRetain*", GPU_START_UP, NO_EFFECT },
    { "cuCtxCreate*", GPU_START_UP, NO_EFFECT },
    { "cuModuleLoad*", GPU_START_UP, NO_EFFECT },
    { "cuLibraryLoad*", GPU_START_UP, NO_EFFECT },
    { "cudaLibraryLoad*", GPU_START_UP, NO_EFFECT },
    { "cuLinkAdd*", GPU_START_UP, NO_EFFECT },
    { "cuLinkComplete*", GPU_START_UP, NO_EFFECT },
    { "cu*GraphInstantiate*", GPU_START_UP, NO_EFFECT },
    { "cudaDeviceReset*", GPU_START_UP, DESTROYS_RECORDS },
    { "cuCtxDestroy*", GPU_START_UP, DESTROYS_RECORDS },
    { "cuDevicePrimaryCtxRelease*", GPU_START_UP, DESTROYS_RECORDS },
    { "cuDevicePrimaryCtxReset*", GPU_START_UP, DESTROYS_RECORDS },
};

static const struct rule *driver_rules[MAX_CALLBACK_ID], *runtime_rules[MAX_CALLBACK_ID];
static _Atomic int captures;

/* Recent calls, indexed by correlation id. CUPTI numbers every call, followed or not, so a later
 * call may overwrite a launch whose record is still to come. That record then has no stack. */
static struct launch {
    _Atomic uint32_t correlation;
    uint32_t outermost; /* The id of the outermost call that this one is part of, or its own. */
    uint64_t ns;
    uint32_t stack_id;
    bool is_wait;
    _Atomic bool is_unreported;
    _Atomic uint16_t displaced; /* How many unreported launches this entry has overwritten. */
} launches[REMEMBERED_CALLS];

/* The call that this thread is in. CUDA's runtime API calls the driver API, and only the outermost
 * call is reported. The exception is start-up work inside it, which is reported separately and
 * subtracted. */
static _Thread_local struct {
    int depth, start_up_depth;
    struct gpu_message call;
    const char *function;
    uint32_t correlation;
    uint64_t start_up_ns; /* When the start-up work inside the call began. */
} current;

static void follow_domain(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                          const struct rule **by_id)
{
    for (uint32_t id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name)
            continue;
        for (size_t i = 0; i < sizeof rules / sizeof *rules && !by_id[id]; i++)
            by_id[id] = fnmatch(rules[i].glob, name, 0) == 0 ? &rules[i] : NULL;
        if (by_id[id])
            cupti.EnableCallback(true, subscriber, domain, id);
    }
}

void cuda_calls_follow(CUpti_SubscriberHandle subscriber)
{
    follow_domain(subscriber, CUPTI_CB_DOMAIN_DRIVER_API, driver_rules);
    follow_domain(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, runtime_rules);
    current.start_up_ns = gpu_writer_now_ns();
}

static void remember(uint32_t correlation, bool expects_record)
{
    struct launch *launch = &launches[correlation % REMEMBERED_CALLS];
    if (launch->correlation == correlation)
        return;
    launch->correlation = 0;
    if (atomic_exchange(&launch->is_unreported, expects_record))
        launch->displaced++;
    launch->outermost = current.correlation;
    launch->stack_id = current.call.stack_id;
    launch->is_wait = current.call.kind == GPU_WAIT;
    launch->ns = current.call.start_ns;
    launch->correlation = correlation;
    if (expects_record)
        gpu_writer_add_unreported(GPU_CUDA, 1);
}

static void mark_reported(uint32_t correlation)
{
    struct launch *launch = &launches[correlation % REMEMBERED_CALLS];
    uint16_t displaced = launch->displaced;
    if (launch->correlation == correlation
            ? atomic_exchange(&launch->is_unreported, false)
            : displaced &&
                  atomic_compare_exchange_strong(&launch->displaced, &displaced, displaced - 1))
        gpu_writer_add_unreported(GPU_CUDA, -1);
}

static void enter(const struct rule *rule, const CUpti_CallbackData *data)
{
    if (current.depth++ == 0) {
        current.call = (struct gpu_message){ .kind = rule->kind,
                                             .interface = GPU_CUDA,
                                             .stack_id = stack_ids_current() };
        current.function = data->functionName;
        current.correlation = data->correlationId;
        tare_services.set_waiting_for_gpu(rule->kind == GPU_WAIT);
        if (rule->effect == DESTROYS_RECORDS)
            cuda_flush_finished();
        current.call.start_ns = gpu_writer_now_ns();
        gpu_writer_begin(current.call, current.function);
    } else if (rule->kind == GPU_START_UP && current.call.kind != GPU_START_UP &&
               !current.start_up_depth) {
        current.start_up_depth = current.depth;
        current.start_up_ns = gpu_writer_now_ns();
    }
    /* A launch into a stream that is being captured runs nothing. We do not know which streams
     * those are, so during a capture no launch expects a record. */
    remember(data->correlationId, current.depth == 1 && rule->effect == STARTS_WORK && !captures);
}

static void send_start_up(const char *function, uint32_t stack_id)
{
    struct gpu_message start_up = { .kind = GPU_START_UP,
                                    .interface = GPU_CUDA,
                                    .stack_id = stack_id,
                                    .start_ns = current.start_up_ns,
                                    .end_ns = gpu_writer_now_ns() };
    gpu_writer_send(start_up, function);
    current.call.size_bytes += start_up.end_ns - start_up.start_ns;
    current.start_up_depth = 0;
    current.start_up_ns = 0;
}

static void leave(const struct rule *rule, const CUpti_CallbackData *data)
{
    /* This call began before the driver loaded the tracer. */
    if (current.depth == 0) {
        if (rule->kind == GPU_START_UP && current.start_up_ns)
            send_start_up(data->functionName, stack_ids_current());
        return;
    }
    if (current.depth == current.start_up_depth) {
        send_start_up(data->functionName, current.call.stack_id);
        gpu_writer_begin(current.call, current.function);
    }
    if (--current.depth > 0)
        return;
    current.call.end_ns = gpu_writer_now_ns();
    tare_services.set_waiting_for_gpu(false);
    gpu_writer_send(current.call, data->functionName);

    bool has_failed = *(const int *)data->functionReturnValue != 0;
    if (has_failed)
        mark_reported(data->correlationId);
    /* Work that was in flight when the call began has finished by now. The flush is not forced,
     * since that would lose the times of unfinished work in other contexts. */
    if (rule->effect == DESTROYS_RECORDS)
        cuda_flush_finished();
    if (rule->effect == BEGINS_CAPTURE && !has_failed)
        captures++;
    else if (rule->effect == ENDS_CAPTURE && captures > 0)
        captures--;
}

void cuda_calls_on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data)
{
    (void)unused;
    const CUpti_CallbackData *call = data;
    const struct rule *rule = id >= MAX_CALLBACK_ID                   ? NULL
                              : domain == CUPTI_CB_DOMAIN_DRIVER_API  ? driver_rules[id]
                              : domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_rules[id]
                                                                      : NULL;
    if (rule && call->callbackSite == CUPTI_API_ENTER)
        enter(rule, call);
    else if (rule)
        leave(rule, call);
}

/* The entry is not cleared, because all the nodes of a graph share the id of its launch. */
void cuda_calls_match(uint32_t correlation, struct gpu_message *work)
{
    const struct launch *launch = &launches[correlation % REMEMBERED_CALLS];
    if (correlation == 0)
        return;
    if (launch->correlation == correlation) {
        work->stack_id = launch->stack_id;
        work->launched_ns = launch->ns;
        work->flags |= launch->is_wait ? GPU_SYNCHRONOUS : 0;
        correlation = launch->outermost;
    }
    mark_reported(correlation);
}
