#include "gpu/cupti_api.h"

#include "gpu/gpu_writer.h"

#include <dlfcn.h>

#define WITHOUT_GPU_WORK "so its GPU work is missing"

enum { VERSIONS_PER_MAJOR = 10000 };

struct cupti cupti;

/* Records carry no version, and their layout changes with CUPTI's major version, so that must
 * match. */
bool cupti_api_load(void)
{
    void *library = dlopen("libcupti.so.13", RTLD_NOW);
    library = library ? library : dlopen(CUPTI_PATH, RTLD_NOW);
    bool is_complete = library;
#define LOOK_UP(name) is_complete = is_complete && (cupti.name = dlsym(library, "cupti" #name));
    CUPTI_FUNCTIONS(LOOK_UP)
    if (!is_complete) {
        gpu_writer_note("could not load CUPTI (%s), " WITHOUT_GPU_WORK
                        ". Put the folder of libcupti.so.13 in LD_LIBRARY_PATH",
                        dlerror());
        return false;
    }
    uint32_t version = 0;
    cupti.GetVersion(&version);
    if (version / VERSIONS_PER_MAJOR != CUPTI_API_VERSION / VERSIONS_PER_MAJOR) {
        gpu_writer_note(
            "has CUPTI version %u, but tare needs the one of CUDA %d, " WITHOUT_GPU_WORK, version,
            CUPTI_API_VERSION / VERSIONS_PER_MAJOR);
        return false;
    }
    return true;
}

bool cupti_api_succeeds(CUptiResult result)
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
