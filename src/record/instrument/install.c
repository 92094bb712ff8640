#include "record/instrument/install.h"

#include "base/name.h"
#include "patch/counting.h"
#include "patch/hook.h"
#include "record/collect/calls/missed_calls.h"
#include "record/instrument/code_protection.h"
#include "record/instrument/counter_slots.h"
#include "record/instrument/got.h"
#include "record/instrument/plans.h"
#include "record/ipc/cutoffs.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define AS_SYMBOL(name, symbol, ...) symbol,
static const char *const libc_names[LIBC_FUNCTION_COUNT] = { HOOKS(AS_SYMBOL, AS_SYMBOL)
                                                                 CALLED_FUNCTIONS(AS_SYMBOL) };

bool install_is_libc(const struct image *image)
{
    return strcmp(image_name(image), "libc.so.6") == 0;
}

bool install_find_libc_functions(const struct image *image, uint64_t *addrs)
{
    bool is_glibc = install_is_libc(image) || g_str_has_prefix(image_name(image), "ld-linux");
    for (int i = 0; i < LIBC_FUNCTION_COUNT; i++)
        addrs[i] = is_glibc ? binary_export(image->binary, libc_names[i]) : 0;
    return is_glibc;
}

static uint64_t round_up(uint64_t addr, uint64_t unit)
{
    return (addr + unit - 1) / unit * unit;
}

static uint64_t area_bytes(const struct plan *plan)
{
    size_t count = 0;
    plan_origins(plan, &count);
    return area_origins_offset(plan_code_size(plan)) + count * sizeof(struct patch_origin);
}

enum { LOWEST_MAPPING = 1 << 20 }; /* Small numbers that pass for pointers must still fault. */

static int64_t reserve(struct call *call, const struct region *module, const struct plan *plan)
{
    uint64_t reach = plan_reach();
    call_order(call, (struct order){
                         ORDER_RESERVE,
                         .reserve = { .lowest = MAX(module->end, reach + LOWEST_MAPPING) - reach,
                                      .highest = module->start + reach,
                                      .below = module->start,
                                      .size_bytes = area_bytes(plan) },
                     });
    return call_answer(call);
}

void install_release(struct call *call, const struct region *area)
{
    call_order(call,
               (struct order){ ORDER_RELEASE, .release = { area->start, area_bytes(area->plan) } });
}

static void find_code_ranges(const struct region *module, struct patch_order *order)
{
    uint64_t page_bytes = (uint64_t)getpagesize();
    size_t count = 0;
    const struct binary_segment *segments = binary_segments(module->image->binary, &count);
    for (const struct binary_segment *segment = segments; segment < segments + count; segment++) {
        if (!(segment->flags & PF_X) || order->range_count++ >= PATCH_MAX_RANGES)
            continue;
        uint64_t start = (module->bias + segment->addr) / page_bytes * page_bytes;
        uint64_t end = round_up(module->bias + segment->addr + segment->size_bytes, page_bytes);
        uint32_t protection = PROT_EXEC | (segment->flags & PF_R ? PROT_READ : 0) |
                              (segment->flags & PF_W ? PROT_WRITE : 0) |
                              protection_of_code(module->image->binary);
        order->ranges[order->range_count - 1] =
            (struct code_range){ start, end - start, protection };
    }
}

static int64_t send_patch(struct call *call, const struct region *module, const struct plan *plan,
                          const struct plan_site *site, struct patch_order patch)
{
    size_t origin_count = 0;
    const struct patch_origin *origins = plan_origins(plan, &origin_count);
    patch.area = site->area;
    patch.bias = site->bias;
    patch.code_bytes = plan_code_size(plan);
    patch.origin_count = origin_count;
    find_code_ranges(module, &patch);
    if (patch.range_count > PATCH_MAX_RANGES)
        return -E2BIG;

    g_autofree uint8_t *code = g_malloc0(area_origins_offset(patch.code_bytes));
    g_autoptr(GArray) edits = plan_link(plan, site, code);
    patch.edit_count = edits->len;
    call_order(call, (struct order){ ORDER_PATCH, .patch = patch });
    call_send(call, code, area_origins_offset(patch.code_bytes));
    call_send(call, origins, origin_count * sizeof *origins);
    call_send(call, edits->data, edits->len * sizeof(struct patch_edit));
    return call_answer(call);
}

/* Returns NULL, or why it failed. The site's area is the answer of reserve(). The order says
 * what kind of patch it is, and is completed here. */
static const char *apply(struct call *call, const struct region *module, const struct plan *plan,
                         const struct plan_site *site, struct patch_order order, GArray *regions)
{
    if (plan_code_size(plan) == 0)
        return NULL;
    if ((int64_t)site->area <= 0)
        return "there was no room near it";
    struct region area = { site->area,    site->area + plan_code_size(plan),
                           module->bias,  module->dynamic_addr,
                           module->image, plan };
    int64_t error = send_patch(call, module, plan, site, order);
    if (error == 0) {
        g_array_append_val(regions, area);
        return NULL;
    }
    install_release(call, &area);
    if (error == -ESTALE)
        return "its code in memory differs from its file";
    return error == -EACCES || error == -EPERM ? "this system forbids changing code in memory"
                                               : "the patch could not be applied";
}

static struct plan_site site_for(struct call *call, const struct region *module,
                                 const struct plan *plan)
{
    return (struct plan_site){ .bias = module->bias,
                               .area = plan_code_size(plan) ? (uint64_t)reserve(call, module, plan)
                                                            : 0 };
}

static void send_libc_functions(struct call *call, const uint64_t *addrs, const struct plan *hooks,
                                const struct plan_site *site)
{
    uint64_t originals[LIBC_FUNCTION_COUNT];
    for (size_t i = 0; i < LIBC_FUNCTION_COUNT; i++) {
        uint32_t offset = 0;
        if (hooks && i < HOOK_COUNT && hook_original(hooks, i, &offset))
            originals[i] = site->area + offset;
        else
            originals[i] = addrs[i] ? site->bias + addrs[i] : 0;
    }
    call_order(call, (struct order){ .kind = ORDER_LIBC });
    call_send(call, originals, sizeof originals);
}

void install_hooks(struct call *call, struct region module, GArray *regions)
{
    struct image *image = module.image;
    uint64_t addrs[LIBC_FUNCTION_COUNT];
    if (!install_find_libc_functions(image, addrs))
        return;
    if (!image->hooks)
        image->hooks = hook_plan(image->binary, addrs, HOOK_COUNT);
    struct plan_site site = site_for(call, &module, image->hooks);
    site.handlers = call->hello.handlers;
    send_libc_functions(call, addrs, image->hooks, &site);

    const char *failure = apply(call, &module, image->hooks, &site,
                                (struct patch_order){ .kind = PATCH_HOOKS }, regions);
    if (failure)
        send_libc_functions(call, addrs, NULL, &site);
    for (size_t i = 0; i < HOOK_COUNT && !failure; i++)
        if (addrs[i] && !hook_original(image->hooks, i, &(uint32_t){ 0 }))
            failure = "tare does not understand its code";
    if (!failure || call->is_broken)
        return;
    call->subject->has_false_counts = true;
    call->lacks_hooks = true;
    ledger_note(
        &call->recording->watchers.ledger, "no-hooks",
        "%s could not be hooked, because %s. New threads, processes and libraries may have gone "
        "unsampled, and calls are unknown; --rate 1000 samples them through the perf ring.",
        image_name(image), failure);
}

static uint64_t reserve_exactly(struct call *call, uint64_t addr, const struct plan *plan)
{
    if ((int64_t)addr < LOWEST_MAPPING)
        return 0;
    call_order(call,
               (struct order){ ORDER_RESERVE, .reserve = { addr, addr + area_bytes(plan),
                                                           .size_bytes = area_bytes(plan) } });
    return (uint64_t)call_answer(call);
}

const char *install_detour(struct call *call, const struct region *module,
                           const struct detour_plan *detour, GArray *regions)
{
    struct plan_site site = { .bias = module->bias, .handlers = call->hello.trace_calls };
    site.area = detour->area_addr
                    ? reserve_exactly(call, module->bias + detour->area_addr, detour->plan)
                    : (uint64_t)reserve(call, module, detour->plan);
    if (detour->area_addr && (int64_t)site.area <= 0)
        return DETOUR_NO_ROOM;
    return apply(call, module, detour->plan, &site, (struct patch_order){ .kind = PATCH_PROBES },
                 regions);
}

const char *install_intercepts(struct call *call, const struct region *module,
                               const struct plan *plan, GArray *regions)
{
    struct plan_site site = site_for(call, module, plan);
    site.handlers = call->hello.trace_calls;
    return apply(call, module, plan, &site, (struct patch_order){ .kind = PATCH_INSTRUCTIONS },
                 regions);
}

bool install_glob_matches(const char *glob, const struct image *image)
{
    /* People know libfoo.so.1.2 as libfoo.so, and python3.11 as python3. */
    g_autofree char *versioned = g_strconcat(glob, ".[0-9]*", NULL);
    return name_matches(glob, image_name(image)) || name_matches(versioned, image_name(image));
}

struct rivals {
    const struct image *image;
    const GArray *regions; /* NULL if any of the module's calls to itself may be intercepted. */
};

static bool is_interposed(void *context, const char *symbol)
{
    const struct rivals *rivals = context;
    for (guint i = 0; rivals->regions && i < rivals->regions->len; i++) {
        const struct region *region = &g_array_index(rivals->regions, struct region, i);
        if (!region->plan && region->image != rivals->image &&
            binary_export(region->image->binary, symbol))
            return true;
    }
    return !rivals->regions;
}

static const char *why_not_counted(const struct call *call, const struct image *image)
{
    const char *unwanted = plans_why_not_wanted(call->recording, image);
    if (unwanted)
        return unwanted;
    if (call->hello.is_late)
        return "it was already running when tare learnt of it";
    if (call->hello.withdrawal)
        return shortfalls_withdrawal_text(call->hello.withdrawal);
    if (call->lacks_hooks)
        return "glibc could not be hooked";
    /* Its counters are planned around the hooks of the first copy, not around intercepts. */
    if (call->hello.kind != HELLO_START && install_is_libc(image))
        return "the program loaded a second copy of it";
    return cutoffs_why_not_counted(call->recording, call->subject);
}

void install_prepare_counters(struct call *call, struct image *image)
{
    if (!why_not_counted(call, image))
        plans_request(call, image);
}

static const char *count_in(struct call *call, const struct region *module, GArray *regions)
{
    struct image *image = module->image;
    const char *failure = plans_await(call, image);
    if (failure)
        return failure;
    struct patch_order order = { .kind = PATCH_COUNTERS };
    if (!counters_allot(call->subject, image, &order.block))
        return "the process has too many functions";

    /* After the start, a module that is loaded later may still come before this one. */
    bool may_bypass_got = plan_bypasses_got(image->counting) && call->hello.kind == HELLO_START &&
                          !got_may_be_rewritten(regions);
    if (may_bypass_got)
        got_find(module, &order.got_start, &order.got_end);
    struct rivals rivals = { image, may_bypass_got ? regions : NULL };
    struct plan_site site = site_for(call, module, image->counting);
    site.counters_offset =
        g_array_index(call->subject->counter_blocks, struct counter_block, order.block).first *
        sizeof(uint64_t);
    site.is_interposed = is_interposed;
    site.context = &rivals;
    site.handlers = call->hello.trace_calls;
    return apply(call, module, image->counting, &site, order, regions);
}

void install_counters(struct call *call, struct region module, GArray *regions)
{
    struct image *image = module.image;
    const char *failure = why_not_counted(call, image);
    if (!failure)
        failure = count_in(call, &module, regions);
    if (call->is_broken) /* The process has died, or reports that its start was cut short. */
        return;
    if (failure)
        shortfalls_mark(&call->recording->watchers, image, failure, NULL);
    else if (!image->not_counted)
        image->is_counted = true;
}
