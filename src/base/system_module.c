#include "base/system_module.h"

#include <glib.h>
#include <string.h>

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_has_prefix(text, prefixes[i]))
            return true;
    return false;
}

bool is_system_module(const char *path)
{
    static const char *const folders[] = { "/bin/",     "/sbin/",      "/lib/",
                                           "/lib64/",   "/usr/bin/",   "/usr/sbin/",
                                           "/usr/lib/", "/usr/lib64/", "/usr/libexec/" };
    static const char *const gpu_libraries[] = {
        "libcuda.",   "libcudart", "libcupti",    "libcublas",   "libcudnn", "libcufft",
        "libcurand",  "libnccl",   "libcusolver", "libcusparse", "libnvrtc", "libnvJit",
        "libnvidia-", "libnvperf", "libOpenCL.",  "libpocl",
    };
    const char *slash = strrchr(path, '/');
    return starts_with_any(path, folders, G_N_ELEMENTS(folders)) ||
           starts_with_any(slash ? slash + 1 : path, gpu_libraries, G_N_ELEMENTS(gpu_libraries));
}
