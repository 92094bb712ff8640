#include "patch/detour.h"

static void clear_plan(void *data)
{
    struct detour_plan *plan = data;
    plan_free(plan->plan);
    g_array_unref(plan->sites);
}

struct detours *detours_plan(struct binary *binary, const struct probe_site *sites, size_t count)
{
    struct detours *detours = g_new(struct detours, 1);
    *detours = (struct detours){ g_array_new(false, false, sizeof(struct detour_plan)),
                                 g_array_new(false, false, sizeof(struct kept_code)),
                                 g_new0(const char *, count) };
    g_array_set_clear_func(detours->plans, clear_plan);
    machine_detour(detours, binary, sites, count);
    return detours;
}

void detours_free(struct detours *detours)
{
    if (!detours)
        return;
    g_array_unref(detours->plans);
    g_array_unref(detours->kept);
    g_free(detours->refusals);
    g_free(detours);
}
