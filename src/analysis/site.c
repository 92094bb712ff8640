#include "analysis/site.h"

#include <string.h>

struct site site_of_function(const struct profile *profile, int32_t function)
{
    if (function == PROFILE_NONE)
        return (struct site){ .function = PROFILE_NONE };
    const struct function *row = PROFILE_ROW(profile->functions, function, function);
    return (struct site){ function, row->line, row->file };
}

const struct function *site_function(const struct profile *profile, const struct site *site)
{
    if (site->function == PROFILE_NONE)
        return NULL;
    return PROFILE_ROW(profile->functions, function, site->function);
}

const struct module *site_module(const struct profile *profile, const struct site *site)
{
    const struct function *function = site_function(profile, site);
    if (!function || function->module == PROFILE_NONE)
        return NULL;
    return PROFILE_ROW(profile->modules, module, function->module);
}

bool site_is_system(const struct profile *profile, const struct site *site)
{
    const struct module *module = site_module(profile, site);
    return module && module->is_system;
}

enum standing { NOT_A_FUNCTION, SYSTEM_FUNCTION, OWN_FUNCTION };

/* nvcc links these into the program. */
static bool is_cuda_runtime(const char *name)
{
    if (g_str_has_prefix(name, "cudaError "))
        name += strlen("cudaError ");
    return (g_str_has_prefix(name, "cuda") && g_ascii_isupper(name[strlen("cuda")])) ||
           g_str_has_prefix(name, "__cuda") || g_str_has_prefix(name, "libcudart_static_") ||
           strstr(name, "__device_stub_");
}

static enum standing standing_of(const struct profile *profile, int32_t node)
{
    if (node == PROFILE_NONE)
        return NOT_A_FUNCTION;
    struct site site = { .function = PROFILE_ROW(profile->nodes, node, node)->function };
    enum function_kind kind = site_function(profile, &site)->kind;
    if (kind == FUNCTION_INLINED || kind == FUNCTION_MARKER)
        return NOT_A_FUNCTION;
    if (profile->gpu_activities->len && is_cuda_runtime(site_function(profile, &site)->name))
        return SYSTEM_FUNCTION;
    return site_is_system(profile, &site) ? SYSTEM_FUNCTION : OWN_FUNCTION;
}

int32_t *site_find_responsible(const struct profile *profile)
{
    int32_t *responsible = g_new(int32_t, profile->nodes->len);
    for (int32_t i = 0; i < (int32_t)profile->nodes->len; i++) {
        int32_t parent = PROFILE_ROW(profile->nodes, node, i)->parent;
        int32_t above = parent == PROFILE_NONE ? PROFILE_NONE : responsible[parent];
        enum standing standing = standing_of(profile, i);
        bool takes_over = standing != NOT_A_FUNCTION && standing >= standing_of(profile, above);
        responsible[i] = takes_over ? i : above;
    }
    return responsible;
}
