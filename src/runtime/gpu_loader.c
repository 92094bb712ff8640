#include "runtime/gpu_loader.h"

#include "runtime/hooks.h"
#include "runtime/rpc.h"
#include "runtime/runtime.h"
#include "runtime/sampling/sampler.h"
#include "runtime/services.h"
#include "runtime/zones/header_api.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct gpu_ring *ring;

/* Each call gets its own copy, since OpenCL's loader cuts the list up in place. */
static char *with_collector(const char *list)
{
    static const char file[] = TARE_COLLECTOR_NAME;
    const char *library = runtime.preload.library;
    size_t list_bytes = list && *list ? strlen(list) + 1 : 0;
    size_t dir_bytes = (size_t)(strrchr(library, '/') + 1 - library);
    char *text = runtime_allocate(list_bytes + dir_bytes + sizeof file);
    if (!text)
        return NULL;
    if (list_bytes) {
        memcpy(text, list, list_bytes);
        text[list_bytes - 1] = ':';
    }
    memcpy(text + list_bytes, library, dir_bytes);
    memcpy(text + list_bytes + dir_bytes, file, sizeof file);
    return text;
}

static bool is_named(const char *name, const char *wanted)
{
    return strncmp(name, wanted, strlen(wanted)) == 0 && !name[strlen(wanted)];
}

char *gpu_loader_on_getenv(const char *name)
{
    static char *alone;
    char *own = ORIGINAL(HOOK_GETENV, getenv)(name);
    bool is_cuda = is_named(name, "CUDA_INJECTION64_PATH");
    bool is_opencl = is_named(name, "OPENCL_LAYERS");
    if (!(is_cuda || is_opencl || is_named(name, "NVTX_INJECTION64_PATH")) ||
        !runtime.settings.traces_gpu || !runtime_recorder_alive())
        return own;
    if ((is_cuda && !TARE_CUDA) || (is_opencl && !TARE_OPENCL)) {
        runtime_report(is_cuda ? WARNING_NO_CUDA : WARNING_NO_OPENCL);
        return own;
    }
    if (own && *own && !is_opencl) {
        runtime_report(WARNING_OTHER_INJECTION);
        return own;
    }
    char *ours = own && *own ? with_collector(own) : (alone = alone ? alone : with_collector(NULL));
    return ours ? ours : own;
}

int64_t gpu_loader_attach(int socket)
{
    ring = slots_map_next_descriptor(socket, sizeof *ring);
    return ring ? 0 : -ENOMEM;
}

static bool has_asked_for_ring;

void gpu_loader_leave_parent(void)
{
    if (ring)
        raw(SYS_munmap, ring, sizeof *ring);
    ring = NULL;
    has_asked_for_ring = false;
}

static struct gpu_ring *open_ring(void)
{
    if (!has_asked_for_ring && runtime_is_own_process())
        rpc_call(&(struct hello){ .kind = HELLO_GPU });
    has_asked_for_ring = true;
    return ring;
}

static const struct tare_hooks_v1_ *open_zones(void)
{
    if (!header_api_hooks() && runtime_is_own_process())
        rpc_call(&(struct hello){ .kind = HELLO_ZONES });
    return header_api_hooks();
}

static bool await_recorder(void)
{
    if (!runtime_is_own_process())
        return false;
    runtime_await_poll();
    return true;
}

static const struct stack_id_reply *ask_stack_id(const ucontext_t *context)
{
    enum { MAX_WAITS = 20 }; /* The recorder may first have to read a library's unwind rules. */
    static _Atomic uint64_t last_request_id;
    struct thread_state *thread = runtime_is_own_process() ? current_thread : NULL;
    uint64_t request_id = ++last_request_id;
    if (!thread || !sampler_ask(thread, context, request_id))
        return NULL;
    const struct stack_id_reply *place = stack_id_reply_of(thread->slot.page);
    for (int i = 0; i < MAX_WAITS && place->request_id != request_id && await_recorder(); i++)
        continue;
    return place->request_id == request_id ? place : NULL;
}

static void set_waiting_for_gpu(bool is_waiting)
{
    if (current_thread)
        current_thread->slot.page->waits_for_gpu = is_waiting;
}

const struct services tare_services = { open_ring,    open_zones,          await_recorder,
                                        ask_stack_id, set_waiting_for_gpu, &runtime.module_map };
