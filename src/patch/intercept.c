#include "patch/intercept.h"

#include "patch/plan_builder.h"

struct intercepts *intercepts_plan(struct binary *binary, enum intercept_scope scope)
{
    struct intercepts *intercepts = g_new(struct intercepts, 1);
    *intercepts = (struct intercepts){
        .plan = plan_builder_new(),
        .kept = g_array_new(false, false, sizeof(struct kept_code)),
        .taken_entries = g_array_new(false, false, sizeof(uint64_t)),
    };
    machine_intercept(intercepts, binary, scope);
    plan_builder_finish(intercepts->plan);
    return intercepts;
}

void intercepts_free(struct intercepts *intercepts)
{
    if (!intercepts)
        return;
    plan_free(intercepts->plan);
    g_array_unref(intercepts->kept);
    g_array_unref(intercepts->taken_entries);
    g_free(intercepts);
}
