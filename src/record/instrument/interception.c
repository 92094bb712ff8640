#include "record/instrument/interception.h"

#include "record/instrument/install.h"

static bool counts(const struct recording *recording)
{
    return recording->settings.counters_bytes != 0;
}

static void plan_intercepts(struct recording *recording, struct image *image)
{
    /* Without counting, the user expects as little of the code as possible to change. */
    enum intercept_scope scope = counts(recording) ? INTERCEPT_ALL : INTERCEPT_SIGNALS;
    g_mutex_unlock(&recording->lock);
    g_mutex_lock(&image->planning);
    g_autoptr(Binary) binary = image->intercepts ? NULL : image_open(image);
    if (binary)
        g_atomic_pointer_set(&image->intercepts, intercepts_plan(binary, scope));
    g_mutex_unlock(&image->planning);
    g_mutex_lock(&recording->lock);
}

static void fall_back(struct call *call, const struct image *image, bool may_set_actions)
{
    bool stops_sampling = may_set_actions && call->recording->settings.sampling.period_ns;
    if (!stops_sampling && !counts(call->recording))
        return;
    call->hello.withdrawal = WITHDRAWAL_UNSEEN_INSTRUCTION;
    call_order(call, (struct order){ ORDER_WITHDRAW, .withdraw = { stops_sampling } });
    ledger_note(
        &call->recording->watchers.ledger, "no-intercept",
        "%s has an instruction that makes a system call or uses the GS base, and tare could "
        "not intercept it. To be safe, it stopped counting%s %s.%s",
        image_name(image), stops_sampling ? " and sampling" : "", call->subject->row.name,
        stops_sampling ? " --rate 1000 samples it without a signal." : "");
}

/* The first libc is hooked by its functions. One that dlmopen loads is a module like any other. */
static bool is_exempt(const struct call *call, const struct image *image)
{
    uint64_t functions[LIBC_FUNCTION_COUNT];
    return call->lacks_hooks || image == call->recording->catalogue.vdso ||
           (call->hello.kind == HELLO_START && install_find_libc_functions(image, functions));
}

void interception_install(struct call *call, struct region module, GArray *regions)
{
    if (is_exempt(call, module.image))
        return;
    plan_intercepts(call->recording, module.image);
    const struct intercepts *intercepts = g_atomic_pointer_get(&module.image->intercepts);
    if (!intercepts)
        return;
    bool has_failed =
        plan_code_size(intercepts->plan) &&
        (call->hello.is_late || install_intercepts(call, &module, intercepts->plan, regions));
    if (!call->is_broken && (has_failed || intercepts->has_missed))
        fall_back(call, module.image,
                  has_failed ? intercepts->may_set_actions : intercepts->missed_may_set_actions);
}
