#include "patch/detour.h"

#include "decode/operand.h"
#include "patch/plan_builder.h"

void detour_describe(struct plan *plan, struct binary *binary, const struct probe_site *site)
{
    g_autoptr(GArray) arguments = probes_split_arguments(site->arguments);
    struct detour detour = { .argument_count = MIN(arguments->len, MAX_PROBE_ARGUMENTS) };
    g_snprintf(detour.name, sizeof detour.name, "%s:%s", site->provider, site->name);
    uint32_t start = plan_builder_offset(plan);
    for (size_t i = 0; i < detour.argument_count; i++) {
        bool is_in_module = false;
        detour.arguments[i] = operand_parse(
            binary, &g_array_index(arguments, struct probe_argument, i), &is_in_module);
        if (is_in_module)
            plan_builder_fixup(plan, FIXUP_MODULE_ADDR,
                               start + offsetof(struct detour, arguments) +
                                   i * sizeof(struct operand));
    }
    plan_builder_put(plan, &detour, sizeof detour);
}

static void clear_plan(void *data)
{
    struct detour_plan *plan = data;
    plan_free(plan->plan);
    g_array_unref(plan->sites);
}

struct detours *detours_plan(struct binary *binary, const struct probe_site *sites, size_t count)
{
    struct detours *detours = g_new(struct detours, 1);
    *detours = (struct detours){
        .plans = g_array_new(false, false, sizeof(struct detour_plan)),
        .kept = g_array_new(false, false, sizeof(struct kept_code)),
        .refusals = g_new0(const char *, count),
    };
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
